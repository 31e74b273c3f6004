"""Printing what `predict` found, as a table, TSV or JSON."""

import json
import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dbnivec.cli.streaming import warn
from dbnivec.files import format_tsv
from dbnivec.storage.bundle import NO_SPEECH, Answer

FORMATS = ("table", "tsv", "json")
COLUMNS = {
    "emotion": ["file", "start", "end", "label"],
    "tone": ["file", "start", "end", "syllable", "tone", "expected"],
}
HERTZ = [f"hz_{point}" for point in range(1, 11)]
SEMITONES = [f"st_{point}" for point in range(1, 11)]  # above 100 Hz, as in Praat
TONE_MEASURES = ["character", "doubtful", "duration", *HERTZ, *SEMITONES]  # follow the scores
TONE_NOTES = ["note"]


def show(answers: Iterable[Answer], form: str, model: Any) -> int:
    """Print the answers, and the faults to standard error. Returns the number of faults."""
    table, faults = [_header(model, form)], 0
    if form == "tsv":
        print(format_tsv(table), end="")
    for answer in answers:
        answer |= {key: _as_text(answer[key]) for key in ("file", "error") if key in answer}
        if "error" in answer:
            print(f"dbnivec predict: error: {answer['error']}", file=sys.stderr)
            faults += 1
        if form == "json":
            print(json.dumps(answer, ensure_ascii=False), flush=True)
        elif form == "tsv":
            print(format_tsv(_rows(answer, model, form)), end="", flush=True)
            for each in answer.get("untranscribed", []):
                warn(f"{answer['file']}: the text lacks {each['start']} to {each['end']} s")
        else:
            table += _rows(answer, model, form)
    if table[1:]:
        print(aligned(table))
    return faults


def _as_text(name: str) -> str:
    """With escapes for what cannot be printed, such as the bytes of a GBK file name."""
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _header(model: Any, form: str) -> list[str]:
    further = {"table": TONE_NOTES, "tsv": TONE_MEASURES}.get(form, [])
    return [*COLUMNS[model.task], *model.classes, *(further if model.task == "tone" else [])]


def _rows(answer: Answer, model: Any, form: str) -> Iterator[list[str]]:
    parts, digits = _parts(answer), 6 if form == "tsv" else 2
    if answer.get("syllables"):
        parts = map(_with_measures, parts) if form == "tsv" else _with_notes(answer)
    names = _header(model, form)
    scored = slice(len(COLUMNS[model.task]), len(COLUMNS[model.task]) + len(model.classes))
    for part in parts:
        cells, scores = {"file": answer["file"], **part}, part.get("scores")
        row = ["" if cells.get(name) is None else str(cells[name]) for name in names]
        row[scored] = [f"{scores[name]:.{digits}f}" if scores else "" for name in model.classes]
        yield row


def _with_measures(syllable: Answer) -> Answer:
    """For statistics. R reads TRUE and FALSE as logical, and an empty number as NA."""
    measures = {"doubtful": str(syllable["doubtful"]).upper()}
    if syllable["start"] is not None:
        measures["duration"] = str(round(syllable["end"] - syllable["start"], 4))
    for name_hz, name_st, hertz in zip(HERTZ, SEMITONES, syllable["f0"], strict=True):
        if hertz:
            measures |= {name_hz: hertz, name_st: f"{12 * math.log2(hertz / 100):.2f}"}
    return syllable | measures


def _with_notes(answer: Answer) -> Iterator[Answer]:
    """For reading: the syllables, and the speech that the text lacks where it falls among them."""
    waiting = deque(each | {"note": "untranscribed"} for each in answer["untranscribed"])
    for each in answer["syllables"]:
        while waiting and waiting[0]["start"] < (each["start"] or 0):
            yield waiting.popleft()
        note = "not spoken" if each["tone"] is None else "doubtful"
        yield each | {"note": note} if each["doubtful"] else each
    yield from waiting


def _parts(answer: Answer) -> Iterator[Answer]:
    """What gets a row: each syllable; or the whole and each window, then those of each channel."""
    if "syllables" in answer:
        yield from answer["syllables"] or [{"tone": NO_SPEECH}]
    elif "error" not in answer:
        yield from [answer, *answer.get("windows", [])]
        for side in answer.get("channels", []):
            name = f"{answer['file']} (channel {side['channel']})"
            yield from ({"file": name} | part for part in _parts(side))


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in zip(*columns, strict=True))
    return "\n".join(line.rstrip() for line in lines)
