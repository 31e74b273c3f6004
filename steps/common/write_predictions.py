#!/usr/bin/env python3
"""Pool a system's scores over the folds, beside the references."""

from itertools import count
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.evaluation.predictions import read_items, write_details, write_predictions
from dbnivec.pipeline.scores import read_scores, scored_classes
from dbnivec.pipeline.step import reads, step, writes


@step(light=True)
def main(
    items: Path = reads("what is tested: items.tsv"),
    scores: list[Path] = reads("each fold's scores.scp"),
    predictions: Path = writes("id, reference, hypothesis, fold, and each class's probability"),
    details: Path | None = writes("each hypothesis beside all the columns of items.tsv"),
) -> None:
    tested = read_items(items, None if details else ("id", "reference", "fold"))
    classes = sorted({*tested["reference"], *scored_classes(scores)})
    tables, row_of = [], dict[str, int]()
    for scp in scores:
        keys, table = read_scores(scp, classes)
        if twice := row_of.keys() & keys:
            raise InputError(f"{scp}: another fold scores {min(twice)} too; score test items only")
        row_of.update(zip(keys, count(len(row_of))))
        tables.append(table)
    if lacking := [key for key in tested["id"] if key not in row_of]:
        raise InputError(
            f"{predictions}: {len(lacking)} items have no scores, such as {lacking[0]}; "
            "score every test item of every fold"
        )
    pooled = np.concatenate(tables)[[row_of[key] for key in tested["id"]]]
    write_predictions(predictions, tested, classes, pooled)
    if details:
        write_details(details, tested, classes, pooled)
