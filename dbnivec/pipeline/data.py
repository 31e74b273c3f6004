"""What steps take from a data dir. Each reads no more lists than it declares."""

import sys
from collections.abc import Container, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import LISTS, Utterance, data_dir_lists, read_data_dir, source_files
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.kaldi.tables import read_vectors
from dbnivec.pipeline.archives import feats_scp, sidecar, stacked
from dbnivec.pipeline.step import reads

AUDIO_LISTS = ("utt2spk", "wav.scp", "segments")
FEATURE_LISTS = ("feats.scp", "vad.scp", "utt2dur")
# Stage 2 writes data/all/feats.scp and utt2dur, so the corpus's own take other names.
GIVEN = {name: f"given_{name}" for name in FEATURE_LISTS}
CORPUS_LISTS = tuple(GIVEN.get(name, name) for name in LISTS)


def reads_features(doc: str = "frame features") -> Any:
    return reads(
        f"{doc}: an scp, or a data dir", files=lambda p: [feats_scp(p), sidecar(feats_scp(p))]
    )


def reads_labels() -> Any:
    return reads("a data dir", "utt2label", "utt2spk")


def reads_audio(*more_lists: str) -> Any:
    """A data dir's audio, and the files behind any `more_lists`."""
    lists = (*AUDIO_LISTS, *more_lists)

    def files(data: Path) -> list[Path]:
        sources = (
            path for each in read_utterances(data, *more_lists) for path in source_files(each)
        )
        return [*(data / name for name in lists), *sources]

    return reads(f"a data dir ({', '.join(lists)})", files=files)


def read_utterances(data: Path, *more_lists: str) -> list[Utterance]:
    """With their speakers and audio, and what `more_lists` say."""
    if not (data / "wav.scp").exists() and "feats.scp" not in more_lists:
        raise InputError(f"{data}: has no audio, which this step needs; add a wav.scp")
    unread = set(LISTS) - {*AUDIO_LISTS, *more_lists}
    return read_data_dir(data, renamed=dict.fromkeys(unread))


def read_corpus_lists(data: Path) -> list[Utterance]:
    """A data dir as stage 1 wrote it."""
    return read_data_dir(data, renamed=GIVEN)


def write_lists(data: Path, utterances: Iterable[Utterance]) -> None:
    write_list(data / "utt2spk", {})  # even if there is no utterance
    for name, lines in data_dir_lists(utterances, data).items():
        write_list(data / name, lines)


def column(path: Path, keys: Iterable[str]) -> list[str]:
    """What a list such as utt2spk says of each of `keys`."""
    values = read_list(path)
    try:
        return [values[key] for key in keys]
    except KeyError as key:
        raise InputError(f"{path}: lacks {key}; give the data dir that it came from") from None


class Labelled(NamedTuple):
    keys: list[str]
    labels: np.ndarray  # for each key, an index into `classes`
    classes: tuple[str, ...]  # in sorted order
    speakers: list[str]


def read_labels(data: Path, available: Container[str]) -> Labelled:
    """The labelled utterances that are `available`, as in a table, in the order of their ids."""
    utt2label = read_list(data / "utt2label")
    keys = sorted(key for key in utt2label if key in available)
    if not keys:
        first = min(utt2label, default="")
        raise InputError(f"{data}: no utterance has features; key them by ids such as {first}")
    if lacking := sorted(utt2label.keys() - keys):
        print(
            f"warning: {data}: {len(lacking)} have no features, such as {lacking[0]}",
            file=sys.stderr,
        )
    classes, labels = np.unique([utt2label[key] for key in keys], return_inverse=True)
    return Labelled(keys, labels, tuple(classes.tolist()), column(data / "utt2spk", keys))


def read_labelled_vectors(data: Path, scp: Path) -> tuple[np.ndarray, Labelled]:
    """A row for each labelled utterance that has a vector."""
    vectors = dict(read_vectors(scp))
    labelled = read_labels(data, vectors)
    return stacked(scp, vectors, labelled.keys)[1], labelled
