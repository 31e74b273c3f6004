"""Fix, subset, combine and split data dirs. Lists that only Kaldi uses are carried along."""

import shutil
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import count, pairwise
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import write_text
from dbnivec.kaldi.datadir import (
    FIELDS,
    LISTS,
    Utterance,
    read_data_dir,
    read_features,
    read_waves,
    survey,
    write_data_dir,
)
from dbnivec.kaldi.lists import by_key, read_lines, refuse, write_list
from dbnivec.kaldi.validate import readable

_OTHER_LISTS = ("utt2*", "spk2*", "reco2*", "cmvn.scp")


@dataclass(frozen=True)
class DataDir:
    utterances: list[Utterance]
    others: dict[str, dict[str, str]]  # such as spk2gender: file name, then id, then value
    frame_shift: str | None

    @classmethod
    def read(cls, folder: Path, encoding: str | None = None) -> "DataDir":
        utterances = read_data_dir(folder, encoding)
        faults: list[str] = []
        data = cls.around(utterances, folder, encoding, faults)
        refuse(faults)
        return data

    @classmethod
    def around(
        cls, utterances: list[Utterance], folder: Path, encoding: str | None, faults: list[str]
    ) -> "DataDir":
        """`utterances` with the other lists of `folder`."""
        others = {}
        for path in _other_lists(folder):
            lines = by_key(path, read_lines(path, encoding), faults)
            others[path.name] = {key: line.value for key, line in lines.items()}
        shift = read_lines(folder / "frame_shift") if (folder / "frame_shift").exists() else []
        return cls(utterances, others, shift[0].key if shift else None)

    def only(self, utterances: Iterable[Utterance]) -> "DataDir":
        return replace(self, utterances=list(utterances))

    def write(self, folder: Path) -> None:
        if not self.utterances:
            raise InputError(f"{folder}: no utterance would be left in it; nothing was written")
        write_data_dir(folder, self.utterances)
        ids = {
            "utt": {each.id for each in self.utterances},
            "spk": {each.speaker for each in self.utterances},
            "rec": {each.recording or each.id for each in self.utterances},
        }
        for name, values in self.others.items():
            wanted = ids.get(name[:3]) or ids["spk"] | ids["utt"]  # cmvn.scp may go by either
            write_list(folder / name, {key: values[key] for key in wanted & values.keys()})
        if self.frame_shift:
            write_text(folder / "frame_shift", self.frame_shift + "\n")

    def write_new(self, folder: Path) -> None:
        """Write in place of whatever data dir is there, after backing that up."""
        if self.utterances:
            back_up(folder)
            for stale in _other_lists(folder):
                if stale.name not in self.others:
                    stale.unlink()
            (folder / "frame_shift").unlink(missing_ok=True)
        self.write(folder)


def _other_lists(folder: Path) -> list[Path]:
    found = {path for pattern in _OTHER_LISTS for path in folder.glob(pattern) if path.is_file()}
    lists = (path for path in found if path.suffix in ("", ".scp"))  # not utt2spk.bak
    return sorted(path for path in lists if path.name not in (*LISTS, "spk2utt"))


def back_up(folder: Path) -> Path | None:
    """Copy the lists to `.backup`, or to `.backup.2` and so on: an earlier copy is never lost."""
    known = (folder / name for name in (*LISTS, "spk2utt", "frame_shift"))
    paths = [*filter(Path.exists, known), *_other_lists(folder)]
    if not paths:
        return None
    names = (f".backup.{number}".removesuffix(".1") for number in count(1))
    backup = next(folder / name for name in names if not (folder / name).exists())
    backup.mkdir()
    for path in paths:
        shutil.copy2(path, backup)
    return backup


def fix_data_dir(
    folder: Path, check_contents: bool = False, encoding: str | None = None
) -> tuple[int, list[str], Path | None]:
    """Keep an id's first line and the utterances that all lists agree on; sort; rebuild spk2utt.

    Returns how many are kept, the faults that are gone, and where the old lists are.
    """
    utterances, faults = survey(folder, encoding)
    if check_contents:
        utterances = readable(utterances, faults)
    data = DataDir.around(utterances, folder, encoding, faults)
    if not utterances:
        refuse([*faults, f"{folder}: no utterance would be left; nothing was changed"])
    backup = back_up(folder)
    data.write(folder)
    return len(utterances), faults, backup


def by_speaker(utterances: Iterable[Utterance]) -> list[list[Utterance]]:
    groups = defaultdict(list)
    for each in utterances:
        groups[each.speaker].append(each)
    return [groups[speaker] for speaker in sorted(groups)]


def evenly_spaced(items: Sequence, number: int) -> list:
    """Up to `number` of the items, evenly spaced."""
    number = min(number, len(items))
    return [items[(2 * i + 1) * len(items) // (2 * number)] for i in range(number)]


def subset(utterances: list[Utterance], number: int, rule: str = "even") -> list[Utterance]:
    """`number` utterances by Kaldi's rules: even, first, last, shortest, speakers, per-spk."""
    if rule == "per-spk":
        return [each for group in by_speaker(utterances) for each in evenly_spaced(group, number)]
    if number > len(utterances):
        raise InputError(f"cannot take {number} of {len(utterances)} utterances; ask for fewer")
    if rule == "speakers":
        groups = by_speaker(utterances)
        shuffled = [groups[i] for i in np.random.default_rng(0).permutation(len(groups))]
        enough = np.searchsorted(np.cumsum([len(group) for group in shuffled]), number) + 1
        return [each for group in shuffled[:enough] for each in group]
    if rule == "shortest":
        return sorted(utterances, key=_lengths(utterances).__getitem__)[:number]
    ends = {"first": utterances[:number], "last": utterances[len(utterances) - number :]}
    return ends[rule] if rule in ends else evenly_spaced(utterances, number)


def _lengths(utterances: list[Utterance]) -> dict[Utterance, float]:
    """In seconds or in frames, from the cheapest source that there is."""
    if utterances[0].duration is not None:
        return {each: each.duration or 0.0 for each in utterances}
    read = read_waves if utterances[0].feats is None else read_features
    return {each: len(array) for each, array in read(utterances)}


def split(utterances: list[Utterance], parts: int, per_utt: bool = False) -> list[list[Utterance]]:
    """Runs of about equal size. A speaker stays in one, unless `per_utt`."""
    groups = [[each] for each in utterances] if per_utt else by_speaker(utterances)
    if parts > len(groups):
        unit, cure = ("utterances", "") if per_utt else ("speakers", ", or add --per-utt")
        raise InputError(f"cannot split {len(groups)} {unit} into {parts}; ask for fewer{cure}")
    sizes = np.cumsum([0] + [len(group) for group in groups])
    ends = [0]
    for part in range(1, parts + 1):
        nearest = int(np.abs(sizes - part * len(utterances) / parts).argmin())
        ends.append(min(max(nearest, ends[-1] + 1), len(groups) - (parts - part)))
    spans = pairwise(ends)
    return [[each for group in groups[start:end] for each in group] for start, end in spans]


def combine(sources: dict[Path, DataDir]) -> tuple[DataDir, list[str]]:
    """All utterances in one data dir, and the names of the lists that not every source has."""
    homes: dict[str, Path] = {}
    refuse(
        [
            f"{folder}: {each.id} is also in {homes[each.id]}; give each corpus's ids a prefix"
            for folder, data in sources.items()
            for each in data.utterances
            if homes.setdefault(each.id, folder) != folder
        ]
    )
    parts = list(sources.values())
    utterances = [each for data in parts for each in data.utterances]
    if any(each.start is not None for each in utterances):
        utterances = [_as_segment(each) for each in utterances]
    lost = {
        name: attribute
        for name, attribute in (FIELDS | {"wav.scp": "wav"}).items()
        if len({getattr(each, attribute) is None for each in utterances}) > 1
    }
    utterances = [replace(each, **dict.fromkeys(lost.values())) for each in utterances]  # type: ignore[arg-type]
    if utterances[0].wav is None and utterances[0].feats is None:
        raise InputError("the data dirs have neither wav.scp nor feats.scp in common; add one")
    if any("utt2uniq" in data.others for data in parts):  # it ties augmented copies to sources
        parts = [_with_utt2uniq(data) for data in parts]
    names = {name for data in parts for name in data.others}
    others = {
        name: {key: value for data in parts for key, value in data.others[name].items()}
        for name in names
        if all(name in data.others for data in parts)
    }
    shifts = {data.frame_shift for data in parts}
    combined = DataDir(utterances, others, shifts.pop() if len(shifts) == 1 else None)
    return combined, sorted({*lost, *names - others.keys()})


def _with_utt2uniq(data: DataDir) -> DataDir:
    own = {each.id: each.id for each in data.utterances}
    return replace(data, others={"utt2uniq": own} | data.others)


def _as_segment(utterance: Utterance) -> Utterance:
    if utterance.start is not None:
        return utterance
    return replace(utterance, recording=utterance.id, start=0.0, end=-1.0)
