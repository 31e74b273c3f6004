"""The posterior moments of w for sixteen utterances at a time, one in each lane.

LAPACK spends most of its time on overheads at these sizes. Here the precision P is bordered with
the linear term b and factored as L L', and L's last diagonal element is set to 1. The inverse of
L L' is then [[E[ww'], -E[w]], [-E[w]', 1]], so one inversion gives both moments.
"""

from typing import Any

import numpy as np

from dbnivec.simd import LANES, kernel, load, spread, sqrt, store, zero_lanes


def moments(precision: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, ...]:
    """E[w] (R x U), E[ww'] (packed x U) and the log determinants, from packed precisions."""
    dim, count = linear.shape
    bordered = np.zeros((len(precision) + dim, -(-count // LANES) * LANES), np.float32)
    bordered[:-dim, :count], bordered[-dim:, :count] = precision, linear
    pivots = np.ones((dim, bordered.shape[1]), np.float32)
    _invert_all(bordered, pivots, zero_lanes(dim + 1, dim + 1))
    log_det = np.log(pivots[:, :count]).sum(axis=0)
    return -bordered[-dim:, :count], bordered[:-dim, :count], log_det


@kernel
def _invert_all(packed: Any, pivots: Any, square: Any) -> None:
    """In place. `square` holds L below its diagonal, and the transposed inverse of L from it up."""
    size, groups = len(square), packed.shape[1] // LANES
    dim = size - 1
    for group in range(groups):
        for j in range(dim):  # Cholesky
            # P is the identity plus a Gram matrix, so only rounding could put a pivot below 1.
            pivot = max(load(packed, _at(j, j) * groups + group) - _dot(square, j, j, 0, j), 1)
            store(pivots, j * groups + group, pivot)
            scale = 1 / sqrt(pivot)
            store(square, j * size + j, scale)
            for i in range(j + 1, size):
                rest = load(packed, _at(i, j) * groups + group) - _dot(square, i, j, 0, j)
                store(square, i * size + j, rest * scale)
        store(square, dim * size + dim, 1)
        for i in range(size):  # forward substitution
            scale = 0 - load(square, i * size + i)
            for j in range(i):
                store(square, j * size + i, _dot(square, i, j, j, i) * scale)
        for i in range(size):  # the inverse of L L'
            for j in range(min(i + 1, dim)):
                store(packed, _at(i, j) * groups + group, _dot(square, i, j, i, size))


@kernel
def _at(i: int, j: int) -> int:
    """The place of element (i, j) in a lower triangle packed row by row."""
    return i * (i + 1) // 2 + j


@kernel
def _dot(square: Any, i: int, j: int, start: int, stop: int) -> Any:
    """Row i times row j, over the columns from start to stop."""
    a, b, total = i * len(square), j * len(square), spread(0)
    for k in range(start, stop):
        total += load(square, a + k) * load(square, b + k)
    return total
