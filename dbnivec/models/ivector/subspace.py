"""EM for the total-variability matrix (Kenny et al., 2008), on whitened statistics.

The same code runs on numpy arrays and torch tensors. Utterances are columns, and a symmetric
R x R matrix is packed as its lower triangle, which halves the largest products.
"""

import math
from collections.abc import Iterable
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.device import Array, namespace
from dbnivec.threads import map_ahead

LEAST_COUNT = 1e-3  # a component with less posterior mass in all utterances gets no variability


class Subspace:
    """A whitened T (C x D x R), with the products T_c' T_c that all utterances share."""

    def __init__(self, t: Array) -> None:
        self.t, size = t, t.shape[2] * (t.shape[2] + 1) // 2
        self.products = namespace(t).empty((len(t), size), dtype=t.dtype, device=t.device)
        for c, block in enumerate(t):
            self.products[c] = pack(block.mT @ block)

    def posterior(self, counts: Array, offsets: Array) -> tuple[Array, Array]:
        """w's precision I + sum_c N_c T_c' T_c, and T' F, which is that precision times E[w]."""
        dim = self.t.shape[2]
        precision = self.products.mT @ counts
        precision[_places(dim).diagonal().tolist()] += 1
        return precision, self.t.reshape(-1, dim).mT @ offsets


class Sums(NamedTuple):
    """What the E-step adds up over utterances."""

    second: Array  # C x packed: N_c E[ww']
    first: Array  # C x D x R: F_c E[w]'
    prior: Array  # packed: E[ww']
    counts: Array  # C: N_c
    utterances: Array
    log_likelihood: Array  # less that with T = 0


def expect(subspace: Subspace, batches: Iterable[tuple[Array, Array]], threads: int) -> Sums:
    """The E-step, from counts (C x U) and supervectors (CD x U). Batches add up in float64."""
    xp = namespace(subspace.t)
    parts = map_ahead(lambda batch: _expect_batch(subspace, *batch), batches, threads)
    sums = list(next(parts, ()))
    for part in parts:
        for number, term in enumerate(part):
            sums[number] = xp.asarray(sums[number], dtype=xp.float64)
            sums[number] += term
    if not sums or not Sums(*sums).counts.sum() > 0:
        raise InputError("the statistics hold no frames, so T cannot be trained; add data")
    return Sums(*sums)


def _expect_batch(subspace: Subspace, counts: Array, offsets: Array) -> Sums:
    precision, linear = subspace.posterior(counts, offsets)
    w, second_moments, log_det = moments(precision, linear)
    ones = namespace(w).ones_like(log_det)
    return Sums(
        second=counts @ second_moments.mT,
        first=(offsets @ w.mT).reshape(subspace.t.shape),
        prior=second_moments @ ones,
        counts=counts @ ones,
        utterances=ones.sum(),
        log_likelihood=((w * linear).sum() - log_det.sum()) / 2,
    )


def moments(precision: Array, linear: Array) -> tuple[Array, ...]:
    """E[w] (R x U), E[ww'] (packed x U) and the log determinant of each precision."""
    xp = namespace(precision)
    if xp is np:
        from dbnivec.kernels import ivector as ivector_kernel

        return ivector_kernel.moments(precision, linear)
    root = xp.linalg.cholesky(unpack(precision.mT).double())
    covariance = xp.cholesky_inverse(root).float()
    w = covariance @ linear.mT[:, :, None]
    log_det = 2 * root.diagonal(0, 1, 2).log().sum(1).float()
    return w[:, :, 0].mT, pack(covariance + w @ w.mT).mT, log_det


def maximise(sums: Sums, min_divergence: bool) -> Array:
    """The M-step: T_c = (sum F_c E[w]') (sum N_c E[ww'])^-1, in a convenient basis for w."""
    xp = namespace(sums.first)
    double = partial(xp.asarray, dtype=xp.float64)
    t, counts = double(xp.zeros_like(sums.first)), double(sums.counts)
    for c, count in enumerate(counts.tolist()):
        if count >= LEAST_COUNT:
            t[c] = xp.linalg.solve(unpack(double(sums.second[c])), double(sums.first[c]).mT).mT
    rows = t.reshape(-1, t.shape[2])
    if min_divergence:  # fit w's covariance too, and fold it into T, so the prior stays N(0, I)
        rows = rows @ xp.linalg.cholesky(unpack(double(sums.prior)) / sums.utterances)
    rows = rows @ _principal_axes(rows.reshape(t.shape), counts)
    return xp.asarray(rows.reshape(t.shape), dtype=xp.float32)


def _principal_axes(t: Array, counts: Array) -> Array:
    """The rotation of w that makes the mean precision diagonal, the best-known dimension first.

    It changes no likelihood, and precisions that are nearly diagonal factor well in float32.
    """
    xp = namespace(t)
    weighted = (t * xp.sqrt(counts)[:, None, None]).reshape(-1, t.shape[2])
    axes = xp.linalg.eigh(-(weighted.mT @ weighted)).eigenvectors
    return xp.where(weighted.sum(0) @ axes < 0, -axes, axes)  # LAPACK's signs are arbitrary


def pack(symmetric: Array) -> Array:
    """... x R x R to ... x R(R + 1)/2."""
    return _take(symmetric.reshape(*symmetric.shape[:-2], -1), _lower(symmetric.shape[-1]))


def unpack(packed: Array) -> Array:
    """The reverse of `pack`."""
    return _take(packed, _places(math.isqrt(2 * packed.shape[-1])))


def _take(values: Array, places: np.ndarray) -> Array:
    """Along the last axis. numpy's `take` is several times as fast as its indexing."""
    return values.take(places, -1) if namespace(values) is np else values[..., places]


@cache
def _lower(dim: int) -> np.ndarray:
    return np.flatnonzero(np.tri(dim))


@cache
def _places(dim: int) -> np.ndarray:
    """R x R: where each element stands in the packed form."""
    rows, columns = np.tril_indices(dim)
    places = np.empty((dim, dim), np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return places
