"""The total-variability model M = m + Tw (Xia and Liu, eqs. 1 to 4).

Shapes: U utterances, C components, D feature dimensions, R i-vector dimensions. Statistics and T
are whitened by each component's covariance first, which takes it out of every later formula.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.gmm import Gmm
from dbnivec.settings import setting

Stats = tuple[np.ndarray, np.ndarray]  # zeroth order: U x C; first order: U x C x D

BATCH = 64  # utterances at a time
LEAST_COUNT = 1e-3  # a component with less posterior mass over all utterances gets no variability


@dataclass(frozen=True)
class IvectorSettings:
    dim: int = setting(100, "i-vector dimensions", least=1)
    num_iters: int = setting(10, "EM iterations for T", least=1)
    min_divergence: bool = setting(True, "refit the prior after each iteration; converges sooner")


def baum_welch(frames: np.ndarray, posteriors: np.ndarray) -> Stats:
    """Eqs. 2 and 3: N_c = sum_t P(c | x_t), of size C, and F_c = sum_t P(c | x_t) x_t, C x D."""
    if len(frames) != len(posteriors):
        raise InputError(
            f"{len(frames)} frames of features but {len(posteriors)} of posteriors; "
            "compute both from the same audio with the same frame settings"
        )
    weights = posteriors.T.astype(np.float64)
    return weights @ np.ones(len(frames)), weights @ frames.astype(np.float64)


def centralise(zeroth: np.ndarray, first: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Eq. 4: sum_t P(c | x_t) (x_t - m_c) = F_c - N_c m_c."""
    if first.shape[1:] != means.shape:
        raise InputError(
            f"the statistics have {first.shape[1:]} components and feature columns, but the model "
            f"has {means.shape}; use the posteriors and features that it was trained with"
        )
    return first - zeroth[:, :, None].astype(np.float64) * means


@dataclass(frozen=True)
class Extractor:
    """Eq. 1. means: m, C x D; variances: C x D, or C x D x D if full; t: T, C x D x R."""

    means: np.ndarray
    variances: np.ndarray
    t: np.ndarray

    @property
    def dim(self) -> int:
        return self.t.shape[2]

    def extract(self, zeroth: np.ndarray, first: np.ndarray) -> np.ndarray:
        """U x R: the posterior mean of w, from uncentred statistics."""
        ivectors = [np.zeros((0, self.dim))]
        for counts, offsets in _batches([(zeroth, first)], self.means, self._whitener):
            precision, linear = self._subspace.posterior(counts, offsets)
            ivectors.append(np.linalg.solve(precision, linear[:, :, None])[:, :, 0])
        return np.concatenate(ivectors).astype(np.float32)

    @cached_property
    def _whitener(self) -> np.ndarray:
        return np.linalg.inv(_square_roots(self.variances))

    @cached_property
    def _subspace(self) -> "_Subspace":
        return _Subspace(self._whitener @ self.t)


class _Subspace:
    def __init__(self, t):
        self.t = t
        self.products = (t.mT @ t).reshape(len(t), -1)

    def posterior(self, counts, offsets):
        dim = self.t.shape[2]
        precision = (counts @ self.products).reshape(-1, dim, dim) + np.eye(dim)
        return precision, offsets @ self.t.reshape(-1, dim)


def _square_roots(variances: np.ndarray) -> np.ndarray:
    """C x D x D: each L_c, with L_c L_c' the component's covariance."""
    if variances.ndim == 2:
        variances = variances[:, :, None] * np.eye(variances.shape[1])
    return np.linalg.cholesky(variances.astype(np.float64))


def _batches(stats: Iterable[Stats], means: np.ndarray, whitener: np.ndarray) -> Iterator[Stats]:
    """Counts (U x C) and centred, whitened supervectors (U x CD), a few utterances at a time."""
    for zeroth, first in stats:
        for start in range(0, len(zeroth), BATCH):
            counts = zeroth[start : start + BATCH].astype(np.float64)
            centred = centralise(counts, first[start : start + BATCH], means)
            whitened = centred.swapaxes(0, 1) @ whitener.mT
            yield counts, whitened.swapaxes(0, 1).reshape(len(counts), -1)


def train_extractor(
    gmm: Gmm, stats: Iterable[Stats], settings: IvectorSettings, seed: int, device: str = "cpu"
) -> tuple[Extractor, dict[str, list[float]]]:
    roots = _square_roots(gmm.variances)
    whitener = np.linalg.inv(roots)
    dim = settings.dim
    t = 0.1 / np.sqrt(dim) * np.random.default_rng(seed).standard_normal((*gmm.means.shape, dim))
    curve = []
    for _ in range(settings.num_iters):
        space = _Subspace(t)
        a = c = prior = mass = objective = n = 0
        for counts, offsets in _batches(stats, gmm.means, whitener):
            precision, linear = space.posterior(counts, offsets)
            cov = np.linalg.inv(precision)
            w = (cov @ linear[:, :, None])[:, :, 0]
            moments = cov + w[:, :, None] * w[:, None, :]
            a = a + counts.T @ moments.reshape(len(w), -1)
            c = c + offsets.T @ w
            prior, mass, n = prior + moments.sum(0), mass + counts.sum(), n + len(w)
            objective += ((w * linear).sum() - np.linalg.slogdet(precision)[1].sum()) / 2
        t = np.linalg.solve(a.reshape(-1, dim, dim) + 1e-6 * np.eye(dim), c.reshape(t.shape).mT).mT
        if settings.min_divergence:
            t = t @ np.linalg.cholesky(prior / n)
        curve.append(float(objective / mass))
    return Extractor(gmm.means, gmm.variances, roots @ t), {"log_likelihood": curve}
