#!/usr/bin/env python3
"""Pool a system's scores over the folds, beside the references."""

from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.evaluation.predictions import read_items, write_predictions
from dbnivec.pipeline.scores import read_scores, scored_classes
from dbnivec.pipeline.step import reads, step, writes


@step(light=True)
def main(
    items: Path = reads("what is tested: items.tsv"),
    scores: list[Path] = reads("each fold's scores.scp"),
    predictions: Path = writes("id, reference, hypothesis, fold, and each class's probability"),
) -> None:
    tested = read_items(items)
    classes, rows = sorted({*tested["reference"], *scored_classes(scores)}), {}
    for scp in scores:
        for key, row in zip(*read_scores(scp, classes), strict=True):
            if key in rows:
                raise InputError(f"{scp}: another fold scores {key} too; score test items only")
            rows[key] = row
    if lacking := [key for key in tested["id"] if key not in rows]:
        raise InputError(
            f"{predictions}: {len(lacking)} items have no scores, such as {lacking[0]}"
        )
    write_predictions(predictions, tested, classes, np.array([rows[key] for key in tested["id"]]))
