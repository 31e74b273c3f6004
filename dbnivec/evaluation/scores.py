"""Accuracies in per cent, their intervals, and tests of a difference.

Every measure is a function of confusion counts, `... x reference x hypothesis`.
"""

import math
from collections.abc import Sequence

import numpy as np

RESAMPLES = 2000
_AT_ONCE = 100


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


def z_test(accuracy: float, baseline: float, count: int) -> float:
    """Xia and Liu's test: one-tailed p that two proportions of `count` items each are equal."""
    pooled = (accuracy + baseline) / 200
    error = math.sqrt(2 * pooled * (1 - pooled) / count)
    z = (accuracy - baseline) / 100 / error if error else 0.0
    return 0.5 * math.erfc(z / math.sqrt(2))


def bootstrap(by_speaker: Sequence[np.ndarray]) -> np.ndarray:
    """systems x RESAMPLES x reference x hypothesis: each system's counts on draws of speakers.

    All systems get the same draws, so the difference of two results is a paired bootstrap.
    """
    rng, counts = np.random.default_rng(0), np.stack(by_speaker, axis=1, dtype=float)
    chances = np.full(len(counts), 1 / len(counts))
    draws = (rng.multinomial(len(counts), chances, _AT_ONCE) for _ in range(RESAMPLES // _AT_ONCE))
    return np.concatenate([np.tensordot(each, counts, 1) for each in draws]).swapaxes(0, 1)


def interval(resampled: np.ndarray) -> list[float]:
    """The central 95%."""
    return np.percentile(resampled, [2.5, 97.5]).tolist()


def p_of_no_gain(gains: np.ndarray) -> float:
    """One-tailed p from resampled differences; never 0, which finite draws cannot show."""
    return float((np.sum(gains <= 0) + 1) / (len(gains) + 1))
