"""items.tsv, which says what is tested, and a system's predictions.tsv for those items."""

import csv
import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Self

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import atomic, format_tsv

Columns = dict[str, Sequence[str]]
PREDICTION_COLUMNS = ("id", "reference", "hypothesis", "fold")

_BLOCK = 500  # rows at a time, so that a large table is never in memory as separate cells
_FORMULA_QUOTE = re.compile("^'(?=[-+=@])")


@dataclass(frozen=True)
class Predictions:
    """One system's answers under one seed."""

    path: Path
    ids: Sequence[str]
    references: Sequence[str]
    hypotheses: Sequence[str]
    probabilities: np.ndarray  # of the hypotheses
    classes: Sequence[str] = ()  # that it has probabilities for

    def matched(self, ids: Sequence[str], references: Sequence[str], other: object) -> Self:
        """In the order of `ids`. Refuses other items or references than those of `other`."""
        if (self.ids, self.references) == (ids, references):
            return self
        places = {key: place for place, key in enumerate(self.ids)}
        if odd := places.keys() ^ set(ids):
            raise InputError(
                f"{self.path} and {other} differ in {len(odd):,} id(s), such as {min(odd)}, which "
                f"only the {'first' if min(odd) in places else 'second'} has; "
                "score the same utterances in both"
            )
        order = [places[key] for key in ids]
        for key, reference, place in zip(ids, references, order, strict=True):
            if self.references[place] != reference:
                raise InputError(
                    f"{self.path}: the reference of {key} is {self.references[place]}, but "
                    f"{reference} in {other}; score both against the same labels"
                )
        return replace(
            self,
            ids=ids,
            references=references,
            hypotheses=[self.hypotheses[place] for place in order],
            probabilities=self.probabilities[order],
        )


def write_items(path: Path, columns: Mapping[str, Iterable[object]]) -> None:
    """`id`, `reference`, `fold` and `speaker`, and whatever else is known of each item."""
    _write_rows(path, list(columns), zip(*columns.values(), strict=True))


def read_items(path: Path, only: Sequence[str] | None = None) -> Columns:
    """Any of our TSV files, by column: all of them, or those that it has of `only`."""
    header, blocks = _read_blocks(path)
    places = {name: header.index(name) for name in header if only is None or name in only}
    columns: dict[str, list[str]] = {name: [] for name in places}
    for block in blocks:
        for name, place in places.items():
            columns[name] += unquoted(block[place])
    return dict(columns)


def write_predictions(
    path: Path, items: Columns, classes: Sequence[str], scores: np.ndarray
) -> None:
    """`scores` are items x `classes`."""
    hypotheses = (classes[each] for each in scores.argmax(1).tolist())
    columns = items["id"], items["reference"], hypotheses, items["fold"], *map(_numbers, scores.T)
    _write_rows(path, [*PREDICTION_COLUMNS, *classes], zip(*columns, strict=True))


def write_details(path: Path, items: Columns, classes: Sequence[str], scores: np.ndarray) -> None:
    """Each hypothesis and its probability, beside all that is known of the item."""
    first = [name for name in ("id", "syllable", "start", "end", "reference") if name in items]
    answers = {
        "hypothesis": (classes[each] for each in scores.argmax(1).tolist()),
        "probability": _numbers(scores.max(1)),
    }
    write_items(path, {**{name: items[name] for name in first}, **answers, **items})


def read_predictions(path: Path) -> Predictions:
    """As `write_predictions` wrote them."""
    header, blocks = _read_blocks(path)
    count = len(PREDICTION_COLUMNS)
    if tuple(header[:count]) != PREDICTION_COLUMNS or not header[count:]:
        raise InputError(
            f"{path}: expected the columns {' '.join(PREDICTION_COLUMNS)}, and one for each class; "
            "write it with write_predictions.py"
        )
    ids, references, hypotheses = columns = [list[str]() for _ in range(3)]
    probabilities = [np.zeros(0, np.float32)]
    for block in blocks:
        for column, cells in zip(columns, block, strict=False):
            column += unquoted(cells)
        try:
            probabilities.append(np.array(block[count:], np.float32).max(0))
        except ValueError as error:
            raise InputError(f"{path}: {error}; write it again") from None
    return Predictions(
        path, ids, references, hypotheses, np.concatenate(probabilities), header[count:]
    )


def predictions_name(seed: int, seeds: Sequence[int]) -> str:
    return "predictions.tsv" if seed == seeds[0] else f"predictions_seed{seed}.tsv"


def system_and_seed(path: Path) -> tuple[str, int | None]:
    """SYSTEM/predictions_seedN.tsv, or else a file that is itself named after its system."""
    if match := re.fullmatch(r"predictions(?:_seed(\d+))?", path.stem):
        return path.resolve().parent.name, int(match[1]) if match[1] else None
    return path.stem, None


def _numbers(values: np.ndarray) -> Iterator[str]:
    blocks = (values[start : start + _BLOCK].tolist() for start in range(0, len(values), _BLOCK))
    return map("{:.6f}".format, chain.from_iterable(blocks))


def _write_rows(path: Path, header: Sequence[str], rows: Iterator[Sequence[object]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        file.write(format_tsv([header]))
        while block := list(islice(rows, _BLOCK)):
            # format_tsv takes several times as long, and is needed only for such cells.
            plain = "\t".join(map(str, chain.from_iterable(block)))
            if re.search("\t[-+=@]", f"\t{plain}"):
                file.write(format_tsv(block))
            else:
                csv.writer(file, delimiter="\t", lineterminator="\n").writerows(block)


def _read_blocks(path: Path) -> tuple[list[str], Iterator[list[tuple[str, ...]]]]:
    """The header, and blocks of rows by column."""

    def blocks() -> Iterator[list[tuple[str, ...]]]:
        try:
            with path.open(encoding="utf-8-sig", newline="") as file:
                rows = filter(None, csv.reader(file, delimiter="\t"))
                yield [header := tuple(next(rows, ()))]
                while block := list(islice(rows, _BLOCK)):
                    if odd := [row for row in block if len(row) != len(header)]:
                        raise csv.Error(f"the row of {odd[0][0]} has {len(odd[0])} cells")
                    yield list(zip(*block, strict=True))
        except (csv.Error, UnicodeError) as error:
            raise InputError(f"{path}: is damaged ({error}); write it again") from None

    found = blocks()
    return list(unquoted(next(found)[0])), found


def unquoted(cells: Sequence[str]) -> Iterator[str]:
    """Without the quotes that keep a cell from being a formula, and with repeats stored once."""
    if "'" in "".join(cells):
        cells = [_FORMULA_QUOTE.sub("", cell) for cell in cells]
    return map(sys.intern, cells)
