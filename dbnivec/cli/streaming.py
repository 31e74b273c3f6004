"""What the table tools share: their inputs, and work on several cores that keeps its order."""

import argparse
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

import numpy as np

from dbnivec.cli.options import Parser
from dbnivec.errors import InputError
from dbnivec.kaldi import conf
from dbnivec.kaldi.datadir import FeatureCheck
from dbnivec.kaldi.tables import Table, read_matrices, read_posteriors
from dbnivec.kaldi.waves import recording_loaders
from dbnivec.threads import map_ahead

A = TypeVar("A")
B = TypeVar("B")

HANDOVER = 16  # utterances given to a thread at a time; one each would cost more than it gains


def batched(items: Iterable[A], size: int) -> Iterator[list[A]]:
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def in_order(work: Callable[[A], B], items: Iterable[A], threads: int) -> Iterator[B]:
    """`map` over utterances on several threads."""
    if threads == 1:
        return map(work, items)
    batches = map_ahead(lambda batch: list(map(work, batch)), batched(items, HANDOVER), threads)
    return chain.from_iterable(batches)


def warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)


def at_least_one(items: Iterable[A], table: str) -> Iterator[A]:
    """An empty input mostly means that an earlier command of the pipeline has failed."""
    count = 0
    for item in items:
        count += 1
        yield item
    if not count:
        raise InputError(f"{table}: holds no usable utterance; check what wrote it")


def add_audio_arguments(parser: Parser, output: str, doc: str) -> None:
    parser.add_argument("wavs", metavar="WAV_RSPEC", help="such as scp:data/train/wav.scp")
    parser.add_argument("output", metavar=output, help=doc)
    parser.add_table_options()
    parser.add_channel()


def add_mfcc_options(parser: Parser) -> None:
    from dbnivec.features.mfcc import MfccSettings

    parser.add_settings(MfccSettings)
    for name, value in conf.FIXED.items():
        parser.add_setting(name, name, value, argparse.SUPPRESS)


def from_audio(args: argparse.Namespace, rate: int, work: Callable[[np.ndarray], A]) -> Iterator:
    """Each key with `work(samples)`. An utterance that gives an empty result is left out."""

    def one(item: tuple[str, Callable]) -> tuple[str, A | None]:
        key, load = item
        recording = load()
        return key, None if recording is None else work(recording.mono(rate, args.channel))

    def kept() -> Iterator:
        for key, result in in_order(one, recording_loaders(args.wavs), args.num_threads):
            if result is not None and len(result):  # type: ignore[arg-type]
                yield key, result
            elif result is not None:
                warn(f"{args.wavs}: {key}: skipped, shorter than one frame")

    return at_least_one(kept(), args.wavs)


def features(table: str, dim: int | None = None) -> Table:
    """The utterances that have frames, checked to be finite and `dim` wide, or equally wide."""
    check = FeatureCheck(dim)

    def checked() -> Table:
        for key, matrix in read_matrices(table):
            try:
                frames = check(matrix)
            except InputError as error:
                raise InputError(f"{table}: {key}: {error}") from None
            if len(frames):
                yield key, frames
            else:
                warn(f"{table}: {key}: skipped, it has no frames")

    return at_least_one(checked(), table)


def with_posteriors(
    args: argparse.Namespace, num_components: int, dim: int
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Key, frames and posteriors. The tables may be in different orders, at a cost in memory."""
    if args.feats.endswith(":-") and args.posteriors.endswith(":-"):
        raise InputError("features and posteriors cannot both come from stdin; put one in a file")
    table = read_posteriors(args.posteriors, num_components)
    early: dict[str, np.ndarray] = {}
    for key, frames in features(args.feats, dim):
        while key not in early and (entry := next(table, None)):
            early[entry[0]] = entry[1]
        place, posteriors = f"{args.posteriors}: {key}", early.pop(key, None)
        if posteriors is None:
            raise InputError(f"{place}: has features but no posteriors; compute them for it too")
        if len(posteriors) != len(frames):
            raise InputError(
                f"{place}: expected posteriors for {len(frames)} frames, found {len(posteriors)}; "
                "compute both with the same frame settings and vad"
            )
        if not 0 <= posteriors.min() <= posteriors.max() < 1e15:
            raise InputError(f"{place}: expected posteriors, found negative values or NaN; no logs")
        yield key, frames, posteriors
    deque(table, maxlen=0)  # a pipe reports its failure only at its end


def statistics(
    args: argparse.Namespace, means: np.ndarray, size: int
) -> Iterator[tuple[list[str], np.ndarray, np.ndarray]]:
    """Keys with their zeroth- and first-order statistics, `size` at a time. means: C x D."""
    from dbnivec.models.ivector.extractor import baum_welch

    def one(item: tuple[str, np.ndarray, np.ndarray]) -> tuple[str, np.ndarray, np.ndarray]:
        return item[0], *baum_welch(*item[1:])

    rows = in_order(one, with_posteriors(args, *means.shape), args.num_threads)
    for batch in batched(rows, size):
        keys, zeroth, first = zip(*batch, strict=True)
        yield list(keys), np.array(zeroth), np.array(first)
