"""Labelled intervals in other programs' forms: Kaldi's CTM and Praat's TextGrid."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import read_text, write_text
from dbnivec.kaldi.datadir import Utterance, source_files
from dbnivec.kaldi.lists import read_lines, refuse
from dbnivec.tone.text import syllables
from dbnivec.tone.text.marks import without_marks
from dbnivec.tone.text.pinyin import INITIALS, Syllable

TIERS = ("syllables", "syllable", "pinyin", "words", "word")  # the first that is there is taken
UNNAMED = "σ"  # the label of a syllable that was found without a transcript
LATE_SECONDS = 0.5  # how far past the audio an interval may end, as with Kaldi's segments

_NOT_SPEECH = re.compile(r"<.*>|\[.*\]|\W*")
_FINAL = re.compile(r"[aeiouvü][aeiou]{0,2}(ng?|[xyz])?r?\d?r?", re.IGNORECASE)
_ER = re.compile(r"[儿兒]|(e?r|ér)\d?", re.IGNORECASE)
_EXPONENT = re.compile(r"(?m)(^\s*|= ?)(\d+\.?\d*[eE][-+]?\d+)(?=\s*$)")
_ONSETS = {*INITIALS, "aa", "ee", "ii", "oo", "uu", "vv"}  # AISHELL's lexicon doubles a lone vowel


class Interval(NamedTuple):
    start: float
    end: float
    label: str


def ctm_lines(key: str, intervals: Iterable[Interval]) -> str:
    return "".join(f"{key} 1 {a:.3f} {b - a:.3f} {label}\n" for a, b, label in intervals)


def write_textgrid(path: Path, tiers: Mapping[str, Sequence[Interval]], seconds: float) -> None:
    """Intervals without length are left out."""
    from praatio.utilities.textgrid_io import getTextgridAsStr

    tiers = {name: [x for x in each if x.end > x.start] for name, each in tiers.items()}
    extent = {"xmin": 0, "xmax": max([seconds, *(each[-1].end for each in tiers.values() if each)])}
    grid = [
        {"class": "IntervalTier", "name": name, **extent, "entries": list(intervals)}
        for name, intervals in tiers.items()
    ]
    write_text(path, getTextgridAsStr({**extent, "tiers": grid}, "long_textgrid", True))


def files(path: Path) -> list[Path]:
    """The CTM file itself, or the TextGrids below a folder."""
    if path.is_file():
        return [path]
    return sorted(each for each in path.rglob("[!.]*") if each.suffix.lower() == ".textgrid")


def wanted(tier: str | None) -> str:
    return repr(tier) if tier else "'syllables' or 'words'"


def read(path: Path, tier: str | None, encoding: str | None) -> dict[str, list[Interval]]:
    """Intervals by the CTM's first column, or by a TextGrid's stem and its `folder/stem`."""
    if path.is_file() and path.suffix.lower() != ".textgrid":
        return _read_ctm(path, encoding)
    grids = {each: _read_textgrid(each, tier, encoding) for each in files(path)}
    by_name = defaultdict(list)
    for each, intervals in grids.items():
        for name in (each.stem, f"{each.parent.name}/{each.stem}"):
            by_name[name].append(intervals)
    return {name: found[0] for name, found in by_name.items() if len(found) == 1}


def _read_ctm(path: Path, encoding: str | None) -> dict[str, list[Interval]]:
    found, faults = defaultdict(list), []
    for number, key, rest in read_lines(path, encoding):
        try:
            if not key.startswith(";;"):
                _, start, duration, label, *_ = rest.split()
                if not 0 <= float(start) <= float(start) + float(duration) < math.inf:
                    raise ValueError
                found[key].append(Interval(float(start), float(start) + float(duration), label))
        except ValueError:
            faults.append(f"{path}:{number}: write `utterance channel start duration label`")
    refuse(faults[:20])
    return found


def _read_textgrid(path: Path, tier: str | None, encoding: str | None) -> list[Interval]:
    from praatio.utilities.errors import PraatioException
    from praatio.utilities.textgrid_io import parseTextgridStr

    # praatio reads no exponent, which Praat writes, and drops a last line that has no break.
    text = "".join(f"{line}\n" for line in read_text(path, encoding).splitlines())
    text = _EXPONENT.sub(lambda number: f"{number[1]}{float(number[2]):.17f}", text)
    try:
        tiers = {
            each["name"]: [Interval(float(a), float(b), label) for a, b, label in each["entries"]]
            for each in parseTextgridStr(text)["tiers"]
            if each["class"] == "IntervalTier"
        }
    except (PraatioException, LookupError, ValueError, AttributeError):
        raise InputError(f"{path}: not a TextGrid; save it from Praat as a text file") from None
    for choice in [tier] if tier else TIERS:
        # The Montreal Forced Aligner names tiers `speaker - words` where a file has several.
        names = [name for name in tiers if choice in (name, name.lower().split(" - ")[-1])]
        if names:
            return [interval for name in names for interval in tiers[name]]
    raise InputError(
        f"{path}: has no interval tier {wanted(tier)}, only {list(tiers)}; name one with --tier"
    )


def intervals_of(utterance: Utterance, given: Mapping[str, list[Interval]]) -> list[Interval]:
    """By the utterance's id, or else from its recording's, with times from the segment's start."""
    start, end = utterance.start or 0.0, utterance.end or -1
    whole_file = (start, end) == (0, -1)
    if utterance.id in given and (whole_file or utterance.id != utterance.recording):
        return given[utterance.id]
    stems = [(f"{each.parent.name}/{each.stem}", each.stem) for each in source_files(utterance)]
    for name in (utterance.recording, *(name for pair in stems for name in pair)):
        if name and name in given:
            return [
                Interval(a - start, b - start, label)
                for a, b, label in given[name]
                if start <= (a + b) / 2 < (math.inf if end < 0 else end)
            ]
    raise InputError("nothing is listed under its id or file stem")


def text_of(intervals: Iterable[Interval]) -> str | None:
    """Their labels as a transcript, or None if they name no syllable."""
    labels = [each.label for each in _spoken(intervals)]
    return None if not labels or UNNAMED in labels else " ".join(labels)


def stretches(
    intervals: Iterable[Interval], text: Sequence[Syllable] | None, shift: float, frames: int
) -> np.ndarray:
    """Rows of first frame, frame after last and syllable count, which add up to the text's.

    Labels may be syllables, words, or initials and finals. If there are as many as the text needs,
    only their number matters. Syllables or words may be left out, and get rows without frames.
    """
    spoken = list(_spoken(intervals))
    if not spoken:
        raise InputError("has no labelled interval")
    labels, held = [each.label for each in spoken], [_held(each.label) for each in spoken]
    count = len(text) if text else sum(held)
    suffixes = _erhua_suffixes(labels, surplus=sum(held) - count)
    rows: list[list[int]] = []
    for at, (start, end, label) in enumerate(spoken):
        if at in suffixes:
            first, _, size = rows.pop()
        else:
            first, size = max(rows[-1][1] if rows else 0, round(start / shift)), held[at]
        last = min(round(end / shift), frames)
        if last - first < size or end > frames * shift + LATE_SECONDS:
            raise InputError(f"{label} at {start:g} s is too short, overlaps, or is past the end")
        rows.append([first, last, size])
    total = sum(size for *_, size in rows)
    if text and total < count:
        rows = _with_unspoken(rows, labels, text)
    if sum(size for *_, size in rows) != count:
        raise InputError(f"has {total} syllables where the transcript has {count}")
    return np.array(rows, np.float32)


def _with_unspoken(
    rows: list[list[int]], labels: Sequence[str], text: Sequence[Syllable]
) -> list[list[int]]:
    """With a row for each part of the text that the labels leave out; none if they differ more."""
    try:
        said = [each.base for label in labels for each in syllables(label)]
    except InputError:
        return []
    matcher = SequenceMatcher(None, said, [each.base for each in text], autojunk=False)
    places = [at for _, b, size in matcher.get_matching_blocks() for at in range(b, b + size)]
    if len(places) != len(said) or len(said) != sum(size for *_, size in rows):
        return []
    found, done, written = [], 0, 0
    for first, last, size in rows:
        found += [[first, first, places[done] - written], [first, last, size]]
        done, written = done + size, places[done + size - 1] + 1
    return [row for row in [*found, [last, last, len(text) - written]] if row[2]]


def _spoken(intervals: Iterable[Interval]) -> Iterator[Interval]:
    """Without pauses and noises, and with each initial joined to its final."""
    onset = None
    for start, end, label in sorted(intervals):
        label = re.sub("_[BEIS]$", "", label.strip())  # Kaldi's marks of place in the word
        if _NOT_SPEECH.fullmatch(without_marks(label)):
            continue
        if onset is None and label in _ONSETS:
            onset = Interval(start, end, label)
            continue
        if onset and onset.label in INITIALS and _ER.fullmatch(label):
            label = onset.label + label  # the final of zher, which is no 儿 of its own
        yield Interval(onset.start if onset else start, end, label)
        onset = None


def _held(label: str) -> int:
    """How many syllables a label stands for."""
    is_one = label == UNNAMED or _FINAL.fullmatch(label) or _ER.fullmatch(label)
    return 1 if is_one else len(syllables(label))


def _erhua_suffixes(labels: Sequence[str], surplus: int) -> list[int]:
    """Where a 儿 that stands alone ends the syllable before it, as the transcript's count shows."""
    alone = [at for at, label in enumerate(labels) if at and _ER.fullmatch(label)]
    if len(alone) != surplus:
        alone = [at for at in alone if not _is_full_er(labels, at)]
    return alone if len(alone) == surplus else []


def _is_full_er(labels: Sequence[str], at: int) -> bool:
    if labels[at] not in "儿兒":
        return labels[at].lower() not in ("r", "r0", "r5", "er", "er0", "er5")
    return any(each.character == labels[at] for each in syllables("".join(labels[at - 1 : at + 2])))
