"""Printing what `predict` found, as a table, TSV or JSON."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dbnivec.files import format_tsv
from dbnivec.storage.bundle import NO_SPEECH, Answer

FORMATS = ("table", "tsv", "json")
COLUMNS = {
    "emotion": ["file", "start", "end", "label"],
    "tone": ["file", "start", "end", "syllable", "tone", "expected"],
}


def show(answers: Iterable[Answer], form: str, model: Any) -> int:
    """Print the answers, and the faults to standard error. Returns the number of faults."""
    table, faults = [[*COLUMNS[model.task], *model.classes]], 0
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
            print(format_tsv(_rows(answer, model, digits=6)), end="", flush=True)
        else:
            table += _rows(answer, model, digits=2)
    if table[1:]:
        print(aligned(table))
    return faults


def _as_text(name: str) -> str:
    """With escapes for what cannot be printed, such as the bytes of a GBK file name."""
    text = name.encode(errors="surrogateescape").decode(errors="backslashreplace")
    encoding = sys.stdout.encoding or "utf-8"
    return text.encode(encoding, "backslashreplace").decode(encoding)


def _rows(answer: Answer, model: Any, digits: int) -> Iterator[list[str]]:
    for part in _parts(answer):
        cells = {"file": answer["file"], **part}
        texts = {name: str(value) for name, value in cells.items() if value is not None}
        scores = part.get("scores", {})
        yield [
            *(texts.get(name, "") for name in COLUMNS[model.task]),
            *(f"{scores[name]:.{digits}f}" if scores else "" for name in model.classes),
        ]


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
