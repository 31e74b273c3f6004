"""Printing what `predict` found, as a table, TSV or JSON."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from dbnivec.files import format_tsv
from dbnivec.pipeline.bundle import NO_SPEECH

FORMATS = ("table", "tsv", "json")
COLUMNS = {
    "emotion": ["file", "start", "end", "label"],
    "tone": ["file", "start", "end", "syllable", "tone", "expected"],
}

Answer = dict[str, Any]


def show(answers: Iterable[Answer], form: str, model: Any) -> int:
    """Print the answers, and the faults to standard error. Returns the number of faults."""
    table, faults = [[*COLUMNS[model.task], *model.classes]], 0
    if form == "tsv":
        print(format_tsv(table), end="")
    for answer in answers:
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
        print(_aligned(table))
    return faults


def _rows(answer: Answer, model: Any, digits: int) -> Iterator[list[str]]:
    """A row for the whole file and each window, or for each syllable."""
    if "error" in answer:
        return
    parts = [answer, *answer.get("windows", [])]
    if model.task == "tone":
        parts = answer["syllables"] or [{"tone": NO_SPEECH}]
    for part in parts:
        cells = {"file": answer["file"], **part}
        scores = part.get("scores", {})
        yield [
            *("" if cells.get(name) is None else str(cells[name]) for name in COLUMNS[model.task]),
            *(f"{scores[name]:.{digits}f}" if scores else "" for name in model.classes),
        ]


def _aligned(rows: Sequence[Sequence[str]]) -> str:
    """Without the columns that are empty."""
    columns = [column for column in zip(*rows, strict=True) if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    lines = ("  ".join(map(str.ljust, row, widths)) for row in zip(*columns, strict=True))
    return "\n".join(line.rstrip() for line in lines)
