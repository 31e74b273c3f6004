"""Writing the features of a data dir. The first table's sidecar tells what each utterance was."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dbnivec.audio.disk import content_digest
from dbnivec.errors import InputError, NoSpeech
from dbnivec.features.encoder import EncoderSettings
from dbnivec.jobs.fingerprints import digest, fingerprint
from dbnivec.kaldi.datadir import Utterance, read_features, read_waves
from dbnivec.kaldi.lists import read_list, refuse, write_list
from dbnivec.pipeline.archives import read_sidecar, table_writer, write_sidecar


class Extracted(NamedTuple):
    id: str
    seconds: float
    source: np.ndarray  # the samples, or the features that were given
    arrays: Sequence[np.ndarray]  # one for each table; none if the utterance is skipped
    skipped: str = ""


def from_audio(
    utterances: Sequence[Utterance],
    compute: Callable[[np.ndarray], Sequence[np.ndarray]],
    rate: float,
    channel: int | None,
) -> Iterator[Extracted]:
    """`compute` turns 16-bit-scale samples into an array for each table, or raises NoSpeech."""
    faults: list[str] = []
    for each, samples in read_waves(utterances, int(rate), channel, faults):
        try:
            yield Extracted(each.id, len(samples) / rate, samples, compute(samples))
        except NoSpeech as reason:
            yield Extracted(each.id, len(samples) / rate, samples, [], str(reason))
    refuse(faults)


def from_features(utterances: Sequence[Utterance]) -> Iterator[Extracted]:
    """The features that came with a data dir, as they are, and a vad that keeps them all."""
    faults: list[str] = []
    for each, frames in read_features(utterances, faults):
        arrays = [frames, np.ones(len(frames), np.float32)] if len(frames) else []
        seconds = each.duration or len(frames) / 100
        yield Extracted(each.id, seconds, frames, arrays, "" if arrays else "no frames")
    refuse(faults)


def write_features(extracted: Iterable[Extracted], *scps: Path | None) -> None:
    """A table that is None is not kept."""
    facts, skipped = {}, {}
    with ExitStack() as stack:
        writers = [stack.enter_context(table_writer(scp)) if scp else None for scp in scps]
        for each in extracted:
            facts[each.id] = {
                "seconds": round(each.seconds, 4),
                "source": content_digest(each.source),
                "dim": each.arrays[0].shape[-1] if each.arrays else None,
            }
            if each.skipped:
                skipped[each.id] = each.skipped
            for writer, array in zip(writers, each.arrays, strict=not each.skipped):
                if writer:
                    writer.write(each.id, array)
    kept = [scp for scp in scps if scp]
    for scp in kept:
        write_list(scp, read_list(scp))  # sorted, as Kaldi wants it
    write_sidecar(kept[0], utterances=facts, skipped=skipped)


def join_shards(shards: Sequence[Path], scp: Path) -> None:
    sidecars = list(map(read_sidecar, shards))
    facts, skipped = (
        dict(sorted(item for each in sidecars for item in each.get(name, {}).items()))
        for name in ("utterances", "skipped")
    )
    examples = {each["dim"]: key for key, each in facts.items() if each["dim"]}
    if len(examples) > 1:
        found = ", ".join(f"{key} has {dim}" for dim, key in examples.items())
        raise InputError(f"the features differ in dimension ({found}); compute them all alike")
    write_list(scp, {key: entry for shard in shards for key, entry in read_list(shard).items()})
    write_sidecar(scp, utterances=facts, skipped=skipped)


def encoder_record(encoder: EncoderSettings, **_: object) -> dict[str, str]:
    """For the record of a step that runs an encoder, whose weights may lie in a folder."""
    files = sorted(str(path) for path in Path(encoder.model).glob("*") if path.is_file())
    return {"the encoder": digest([each.digest for path in files if (each := fingerprint(path))])}
