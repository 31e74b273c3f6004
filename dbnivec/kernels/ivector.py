"""The posterior moments of w for sixteen utterances at a time, one in each lane.

LAPACK spends most of its time on overheads at these sizes. Here the precision P is bordered with
the linear term b and factored as L L', and L's last diagonal element is set to 1. The inverse of
L L' is then [[E[ww'], -E[w]], [-E[w]', 1]], so one inversion gives both moments.
"""

from typing import Any

import numpy as np

from dbnivec.kernels.simd import LANES, broadcast, kernel, load, sqrt, store, zero_lanes


def moments(precision: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, ...]:
    """E[w] (R x U), E[ww'] (packed x U) and the log determinants. May overwrite `precision`."""
    dim, count = linear.shape
    spare = [(0, 0), (0, -count % LANES)]
    packed = np.ascontiguousarray(np.pad(precision, spare) if count % LANES else precision)
    border = np.ascontiguousarray(np.pad(linear, spare))
    pivots = np.empty_like(border)
    _invert_all(packed, border, pivots, zero_lanes(dim + 1, dim + 1))
    return -border[:, :count], packed[:, :count], np.log(pivots[:, :count]).sum(axis=0)


@kernel
def _invert_all(packed: Any, border: Any, pivots: Any, square: Any) -> None:
    """In place. `square` holds L below its diagonal, and the transposed inverse of L from it up."""
    dim, groups = len(border), border.shape[1] // LANES
    for group in range(groups):
        for i in range(dim + 1):
            row = packed[i * (i + 1) // 2 :] if i < dim else border
            for j in range(min(i + 1, dim)):
                store(square[i], j, load(row, j * groups + group))
        for j in range(dim):  # Cholesky
            # P is the identity plus a Gram matrix, so only rounding could put a pivot below 1.
            pivot = max(load(square[j], j) - _dot(square[j], square[j], 0, j), 1)
            store(pivots[j], group, pivot)
            scale = 1 / sqrt(pivot)
            store(square[j], j, scale)
            for i in range(j + 1, dim + 1):
                store(square[i], j, (load(square[i], j) - _dot(square[i], square[j], 0, j)) * scale)
        store(square[dim], dim, 1)
        for i in range(dim + 1):  # forward substitution
            scale = 0 - load(square[i], i)
            for j in range(i):
                store(square[j], i, _dot(square[i], square[j], j, i) * scale)
        for i in range(dim + 1):  # the inverse of L L'
            row = packed[i * (i + 1) // 2 :] if i < dim else border
            for j in range(min(i + 1, dim)):
                store(row, j * groups + group, _dot(square[i], square[j], i, dim + 1))


@kernel
def _dot(a: Any, b: Any, start: int, stop: int) -> Any:
    """The sum of a[k] b[k] from start to stop."""
    total = broadcast(0)
    for k in range(start, stop):
        total += load(a, k) * load(b, k)
    return total
