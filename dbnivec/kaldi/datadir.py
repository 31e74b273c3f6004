"""Kaldi's data directories, as a list of utterances."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.errors import InputError
from dbnivec.kaldi import objects
from dbnivec.kaldi.lists import Line, by_key, check_key, read_lines, refuse, write_list
from dbnivec.kaldi.specifiers import split_range
from dbnivec.kaldi.streams import named_files
from dbnivec.kaldi.tables import EntryReader
from dbnivec.kaldi.utterance import Utterance as Utterance
from dbnivec.kaldi.waves import note_fault, readable_clips
from dbnivec.kaldi.waves import wav_entry as wav_entry

# The lists that give one field of an Utterance each.
FIELDS = {
    "utt2spk": "speaker",
    "utt2label": "label",
    "text": "text",
    "feats.scp": "feats",
    "vad.scp": "vad",
    "utt2dur": "duration",
}
LISTS = [*FIELDS, "segments", "wav.scp"]


def read_data_dir(
    folder: Path, encoding: str | None = None, renamed: Mapping[str, str | None] | None = None
) -> list[Utterance]:
    """The utterances in byte order of their ids. Refuses with all faults of the lists at once.

    `renamed` gives, for any list, the name of the file that stands in for it, or None to skip it.
    """
    utterances, faults = survey(folder, encoding, renamed)
    refuse(faults)
    return utterances


def survey(
    folder: Path, encoding: str | None = None, renamed: Mapping[str, str | None] | None = None
) -> tuple[list[Utterance], list[str]]:
    """The utterances on which all lists agree, and a line for each fault."""
    files = {name: (renamed or {}).get(name, name) for name in LISTS}
    paths = {
        name: folder / file for name, file in files.items() if file and (folder / file).exists()
    }
    if "utt2spk" not in paths or not {"wav.scp", "feats.scp"} & paths.keys():
        raise InputError(f"{folder}: not a data dir; it needs utt2spk, and wav.scp or feats.scp")
    faults: list[str] = []
    lists = {name: by_key(path, read_lines(path, encoding), faults) for name, path in paths.items()}
    recordings = lists.pop("wav.scp", None) if "segments" in lists else None
    utterances = []
    for key in sorted(set().union(*lists.values())):
        lines = {name: each[key] for name, each in lists.items() if key in each}
        if len(lines) < len(lists):
            name, line = next(iter(lines.items()))
            absent = ", ".join(name for name in lists if name not in lines)
            faults.append(
                f"{paths[name]}:{line.number}: {key} is not in {absent}; "
                "add it, or drop it with utils/fix_data_dir.sh"
            )
        values = _parse_lines(paths, lines, recordings, faults)
        if values and len(lines) == len(lists):
            utterances.append(Utterance(key, **values))
    if not utterances and not faults:
        faults.append(f"{folder / 'utt2spk'}: is empty; list each utterance with its speaker")
    return utterances, faults


def _parse_lines(
    paths: dict[str, Path],
    lines: dict[str, Line],
    recordings: dict[str, Line] | None,
    faults: list[str],
) -> dict[str, Any] | None:
    """One utterance's fields, from its line in each list; None if any line is at fault."""
    values: dict[str, Any] = {}
    faults_before = len(faults)
    for name, line in lines.items():
        origin = f"{paths[name]}:{line.number}"
        try:
            values |= _parse_line(name, line, recordings)
        except ValueError as error:
            faults.append(f"{origin}: {line.key}: {error}")
        if name in ("feats.scp", "segments", "wav.scp"):
            values["origin"] = origin
    return values if len(faults) == faults_before else None


def _parse_line(name: str, line: Line, recordings: dict[str, Line] | None) -> dict[str, Any]:
    if not line.key.isprintable():
        raise ValueError(f"the id {line.key!r} holds an invisible character; remove it")
    if not line.value and name != "text":
        raise ValueError("nothing follows the id; complete the line")
    if name == "segments":
        return _parse_segment(line.value.split(), recordings)
    if name == "utt2spk" and not (len(line.value.split()) == 1 and line.value.isprintable()):
        raise ValueError(f"expected one speaker, found {line.value!r}; ids cannot hold spaces")
    if name == "utt2dur":
        return {"duration": _seconds(line.value)}
    return {FIELDS.get(name, "wav"): line.value}


def _parse_segment(words: list[str], recordings: dict[str, Line] | None) -> dict[str, Any]:
    if len(words) not in (3, 4) or not all(word.isdecimal() for word in words[3:]):
        raise ValueError("write `utterance recording start end`, and optionally a channel from 0")
    recording, start, end = words[0], _seconds(words[1]), _seconds(words[2])
    if start < 0 or (end <= start and end != -1):
        raise ValueError(
            f"runs from {start:g} to {end:g} s; it must end after a start of 0 or more"
        )
    if recordings is not None and recording not in recordings:
        raise ValueError(f"the recording {recording} is not in wav.scp; add it")
    return {
        "wav": None if recordings is None else recordings[recording].value,
        "recording": recording,
        "start": start,
        "end": end,
        "channel": int(words[3]) if words[3:] else None,
    }


def _seconds(word: str) -> float:
    try:
        if math.isfinite(float(word)):
            return float(word)
    except ValueError:
        pass
    raise ValueError(f"{word!r} is not a time; write seconds, such as 1.25")


def write_data_dir(folder: Path, utterances: Iterable[Utterance]) -> None:
    """Write each list that the utterances have values for, and remove those that they have not."""
    lists = data_dir_lists(utterances, folder)
    for name in (*LISTS, "spk2utt"):
        if name in lists:
            write_list(folder / name, lists[name])
        else:
            (folder / name).unlink(missing_ok=True)


def data_dir_lists(utterances: Iterable[Utterance], folder: Path) -> dict[str, dict[str, str]]:
    """The lists that are not empty: file name, then id, then value."""
    lists: dict[str, dict[str, str]] = {name: {} for name in LISTS}
    for each in utterances:
        for key in (each.id, each.speaker, each.recording or each.id):
            check_key(key, folder)
        if each.id in lists["utt2spk"]:
            raise InputError(f"{folder}: two utterances have the id {each.id}; make ids unique")
        for name, attribute in FIELDS.items():
            if (value := getattr(each, attribute)) is not None:
                lists[name][each.id] = " ".join(str(value).splitlines())
        if each.start is not None:
            end = -1 if each.end in (None, -1) else each.end
            columns = (each.recording or each.id, each.start, end, each.channel)
            lists["segments"][each.id] = " ".join(str(c) for c in columns if c is not None)
        if each.wav is not None:
            key = each.id if each.start is None else each.recording or each.id
            if lists["wav.scp"].setdefault(key, each.wav) != each.wav:
                raise InputError(f"{folder}: two recordings have the id {key}; make ids unique")
    lists["spk2utt"] = spk2utt(lists["utt2spk"])
    return {name: values for name, values in lists.items() if values}


def spk2utt(utt2spk: dict[str, str]) -> dict[str, str]:
    ids = defaultdict(list)
    for key in sorted(utt2spk):
        ids[utt2spk[key]].append(key)
    return {speaker: " ".join(keys) for speaker, keys in ids.items()}


def read_waves(
    utterances: Iterable[Utterance],
    rate: int = SAMPLE_RATE,
    channel: int | None = None,
    faults: list[str] | None = None,
) -> Iterator[tuple[Utterance, np.ndarray]]:
    """Each utterance's samples, recording by recording, so that each is decoded once.

    Given a list of `faults`, it notes there what cannot be read, and goes on.
    """
    return ((each, x.samples) for each, x in readable_clips(utterances, rate, channel, faults))


def read_features(
    utterances: Iterable[Utterance], faults: list[str] | None = None
) -> Iterator[tuple[Utterance, np.ndarray]]:
    """Each utterance's float32 features, without the frames that its vad entry marks as silent."""
    check = FeatureCheck()
    with EntryReader(objects.read_matrix) as matrices, EntryReader(objects.read_vector) as vectors:
        for each in utterances:
            try:
                if each.feats is None:
                    raise InputError("has no features; add a feats.scp")
                found = check(matrices.read(each.feats))
                frames = found if each.vad is None else voiced(found, vectors.read(each.vad))
            except InputError as error:
                note_fault(each, error, faults)
            else:
                yield each, frames


def voiced(frames: np.ndarray, vad: np.ndarray) -> np.ndarray:
    if len(vad) != len(frames):
        raise InputError(
            f"expected {len(frames)} vad decisions, found {len(vad)}; compute the vad again"
        )
    return frames[vad != 0]


@dataclass
class FeatureCheck:
    """Passes float32 matrices that are finite and as wide as `dim`, or as the first one."""

    dim: int | None = None

    def __call__(self, matrix: np.ndarray) -> np.ndarray:
        if not matrix.size:
            return np.empty((0, self.dim or 0), np.float32)
        self.dim = self.dim or matrix.shape[1]
        if matrix.shape[1] != self.dim:
            raise InputError(
                f"expected features of dimension {self.dim}, found {matrix.shape[1]}; "
                "compute all features with the same options"
            )
        if not -1e15 < matrix.min() <= matrix.max() < 1e15:  # their squares must fit a float32
            raise InputError("the features hold NaN, infinite or absurd values; compute them again")
        return matrix.astype(np.float32, copy=False)


def source_files(utterance: Utterance) -> list[Path]:
    """The files that an utterance is read from."""
    entries = [split_range(entry)[0] for entry in (utterance.feats, utterance.vad) if entry]
    return [path for entry in (utterance.wav, *entries) if entry for path in named_files(entry)]
