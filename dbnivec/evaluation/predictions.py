"""items.tsv, which says what is tested, and a system's predictions.tsv for those items."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from dbnivec.files import format_tsv, write_text

Columns = dict[str, Sequence[str]]
PREDICTION_COLUMNS = ("id", "reference", "hypothesis", "fold")


def write_items(path: Path, columns: Mapping[str, Sequence[object]]) -> None:
    """`id`, `reference`, `fold` and `speaker`, and whatever else is known of each item."""
    write_text(path, format_tsv([list(columns), *zip(*columns.values(), strict=True)]))


def read_items(path: Path) -> Columns:
    """Any of our TSV files, by column, without the quotes that keep a cell from being a formula."""
    with path.open(encoding="utf-8", newline="") as file:
        header, *rows = (
            [re.sub("^'(?=[-+=@])", "", c) for c in row] for row in csv.reader(file, delimiter="\t")
        )
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def write_predictions(
    path: Path, items: Columns, classes: Sequence[str], scores: np.ndarray
) -> None:
    rows = [
        [key, reference, classes[row.argmax()], fold, *(f"{p:.6f}" for p in row.tolist())]
        for key, reference, fold, row in zip(
            items["id"], items["reference"], items["fold"], scores, strict=True
        )
    ]
    write_text(path, format_tsv([[*PREDICTION_COLUMNS, *classes], *rows]))
