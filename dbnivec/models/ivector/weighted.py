"""Kaldi's extractor with `--use-weights=true`, where the mixture weights depend on w as well.

The weights are softmax(a + Bw). Kaldi finds w by a few steps on a quadratic bound (Povey et al.,
"The subspace Gaussian mixture model", 2011); the same steps are needed to get its i-vectors.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbnivec.models.ivector.extractor import Extractor, centralise

MAX_STEPS, LEAST_CHANGE = 4, 0.1  # Kaldi's


@dataclass(frozen=True)
class WeightedExtractor(Extractor):
    """variances: C x D x D; logits: a, of size C; slopes: B, C x R."""

    logits: np.ndarray
    slopes: np.ndarray

    def extract(self, zeroth: np.ndarray, first: np.ndarray) -> np.ndarray:
        centred = centralise(zeroth, first, self.means)
        ivectors = [self._mode(*stats) for stats in zip(zeroth, centred, strict=True)]
        return np.array(ivectors, np.float32).reshape(-1, self.dim)

    @cached_property
    def _scaled_t(self) -> np.ndarray:
        return np.linalg.solve(self.variances, self.t).reshape(-1, self.dim)

    def _mode(self, counts: np.ndarray, centred: np.ndarray) -> np.ndarray:
        weighted_t = (counts[:, None, None] * self.t).reshape(-1, self.dim)
        precision = np.eye(self.dim) + weighted_t.T @ self._scaled_t
        linear = centred.reshape(-1) @ self._scaled_t
        w = np.linalg.solve(precision, linear)
        for _ in range(MAX_STEPS):
            logits = self.logits + self.slopes @ w
            expected = counts.sum() * np.exp(logits - np.logaddexp.reduce(logits))
            curvature = (self.slopes.T * np.maximum(counts, expected)) @ self.slopes
            gradient = linear - precision @ w + (counts - expected) @ self.slopes
            step = np.linalg.solve(precision + curvature, gradient)
            w += step
            if np.linalg.norm(step) < LEAST_CHANGE:
                break
        return w
