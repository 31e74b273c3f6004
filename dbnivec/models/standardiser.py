"""Zero mean and unit variance over the training data, which Gaussian visible units assume."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from dbnivec.errors import InputError

DEVIATION_FLOOR = 0.1  # of the median deviation, so that a nearly constant column cannot decide


@dataclass(frozen=True)
class Standardiser:
    mean: np.ndarray
    deviation: np.ndarray

    @classmethod
    def fit(cls, matrices: Iterable[np.ndarray], least_deviation: float = 0) -> "Standardiser":
        """In one pass over matrices of rows x dims."""
        remaining = filter(len, matrices)
        first = next(remaining)
        origin = first[0].astype(np.float64)  # keeps the squares small
        count, total, squares = 0, np.zeros_like(origin), np.zeros_like(origin)
        for rows in chain([first], remaining):
            x = rows - origin
            count, total, squares = count + len(x), total + x.sum(0), squares + (x * x).sum(0)
        variance = squares / count - (total / count) ** 2
        deviation = np.sqrt(np.where(variance > 0, variance, 1)).clip(least_deviation)
        return cls((origin + total / count).astype(np.float32), deviation.astype(np.float32))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if rows.shape[1] != len(self.mean):
            raise InputError(
                f"the features have {rows.shape[1]} columns but the DBN has {len(self.mean)}; "
                "use the features that it was trained on"
            )
        return ((rows - self.mean) / self.deviation).astype(np.float32, copy=False)


def column_scales(vectors: np.ndarray) -> np.ndarray:
    """Factors that give the columns about equal variances, which add up to 1."""
    deviations = vectors.std(0)
    scales = 1 / (deviations + DEVIATION_FLOOR * np.median(deviations) + 1e-9)
    return scales / (np.linalg.norm(deviations * scales) or 1)
