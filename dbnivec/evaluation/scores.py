"""Accuracies in per cent, and the emotion paper's test of a difference.

Every measure is a function of confusion counts, `... x reference x hypothesis`.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np


def confusions(
    groups: np.ndarray, references: np.ndarray, hypotheses: np.ndarray, num_classes: int
) -> np.ndarray:
    """groups x reference x hypothesis counts, from three vectors of indices."""
    cells = (groups * num_classes + references) * num_classes + hypotheses
    counts = np.bincount(cells, minlength=(groups.max() + 1) * num_classes**2)
    return counts.reshape(-1, num_classes, num_classes)


def row_shares(counts: np.ndarray) -> np.ndarray:
    """Each row in per cent; NaN for a class that has no example."""
    with np.errstate(invalid="ignore"):
        return 100 * counts / counts.sum(-1, keepdims=True)


def recalls(counts: np.ndarray) -> np.ndarray:
    return np.diagonal(row_shares(counts), axis1=-2, axis2=-1)


def weighted_accuracy(counts: np.ndarray) -> np.ndarray:
    """WA: the share of all items that is right."""
    return 100 * np.trace(counts, axis1=-2, axis2=-1) / counts.sum((-2, -1))


def unweighted_accuracy(counts: np.ndarray) -> np.ndarray:
    """UA: the mean recall of the classes that occur."""
    return np.nanmean(recalls(counts), axis=-1)


MEASURES = {"wa": weighted_accuracy, "ua": unweighted_accuracy}


def accuracies(references: Sequence[str] | np.ndarray, hypotheses: np.ndarray) -> dict[str, Any]:
    """WA, UA and each class's recall, in per cent."""
    names, (right, given) = np.unique([references, hypotheses], return_inverse=True)
    (counts,) = confusions(np.zeros_like(right), right, given, len(names))
    by_class = zip(names.tolist(), recalls(counts).round(2).tolist(), strict=True)
    return {
        "wa": round(float(weighted_accuracy(counts)), 2),
        "ua": round(float(unweighted_accuracy(counts)), 2),
        "scored": len(hypotheses),
        "recall": {name: recall for name, recall in by_class if not np.isnan(recall)},
    }


def z_test(accuracy: float, baseline: float, count: int) -> float:
    """Xia and Liu's test: one-tailed p that two proportions of `count` items each are equal."""
    pooled = (accuracy + baseline) / 200
    error = math.sqrt(2 * pooled * (1 - pooled) / count)
    z = (accuracy - baseline) / 100 / error if error else 0.0
    return 0.5 * math.erfc(z / math.sqrt(2))
