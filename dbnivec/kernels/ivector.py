"""The posterior moments of w for sixteen utterances at a time, one in each lane.

LAPACK spends most of its time on overheads at these sizes. Here the precision P is bordered with
the linear term b and factored as L L', and L's last diagonal element is set to 1. The inverse of
L L' is then [[E[ww'], -E[w]], [-E[w]', 1]], so one inversion gives both moments.
"""

from typing import Any

import numpy as np

from dbnivec.kernels.simd import LANES, broadcast, kernel, load, sqrt, store, zero_lanes

SPARE = 3  # rows of zeros, so that the last rows can be taken four at a time too


def moments(precision: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, ...]:
    """E[w] (R x U), E[ww'] (packed x U) and the log determinants. May overwrite `precision`."""
    dim, count = linear.shape
    packed, border = np.ascontiguousarray(precision), np.array(linear, order="C")
    pivots, scratch = np.empty_like(border), zero_lanes(2, dim + 1 + SPARE, dim + 1)
    _invert_all(packed, border, pivots, *scratch)
    if rest := count % LANES:
        last = [np.pad(x[:, -rest:], [(0, 0), (0, LANES - rest)]) for x in (packed, border, pivots)]
        _invert_all(*last, *scratch)
        packed[:, -rest:], border[:, -rest:], pivots[:, -rest:] = (x[:, :rest] for x in last)
    return -border, packed, np.log(pivots).sum(axis=0)


@kernel
def _invert_all(packed: Any, border: Any, pivots: Any, lower: Any, upper: Any) -> None:
    """In place. `lower` holds L with its diagonal inverted, and `upper` L's transposed inverse."""
    dim, groups = len(border), border.shape[1] // LANES
    for group in range(groups):
        for i in range(dim + 1):
            rows = packed[i * (i + 1) // 2 :] if i < dim else border
            for j in range(min(i + 1, dim)):
                store(lower[i], j, load(rows[j], group))
        for top in range(0, dim + 1, 4):  # Cholesky
            for j in range(min(top + 4, dim)):
                if j >= top:
                    # P is I plus a Gram matrix, so only rounding could put a pivot below 1.
                    pivot = max(load(lower[j], j) - _dots(lower[j], lower[j:], 0, j)[0], 1)
                    store(pivots[j], group, pivot)
                    store(lower[j], j, 1 / sqrt(pivot))
                for k, dot in enumerate(_dots(lower[j], lower[top:], 0, j)):
                    if top + k > j:
                        row = lower[top + k]
                        store(row, j, (load(row, j) - dot) * load(lower[j], j))
        store(lower[dim], dim, 1)
        for top in range(0, dim + 1, 4):  # forward substitution
            for i in range(top, dim + 1):
                for k, dot in enumerate(_dots(lower[i], upper[top:], top, i)):
                    if top + k <= i:
                        identity = 1 if top + k == i else 0
                        store(upper[top + k], i, (identity - dot) * load(lower[i], i))
        for top in range(0, dim, 4):  # the inverse of L L'
            for i in range(top, dim + 1):
                rows = packed[i * (i + 1) // 2 :] if i < dim else border
                for k, dot in enumerate(_dots(upper[i], upper[top:], i, dim + 1)):
                    if top + k <= min(i, dim - 1):
                        store(rows[top + k], group, dot)


@kernel
def _dots(a: Any, rows: Any, start: int, stop: int) -> Any:
    """The sum of a[k] b[k] from start to stop, for each b of the first four rows."""
    s0 = s1 = s2 = s3 = broadcast(0)
    for k in range(start, stop):
        x = load(a, k)
        s0, s1 = s0 + x * load(rows[0], k), s1 + x * load(rows[1], k)
        s2, s3 = s2 + x * load(rows[2], k), s3 + x * load(rows[3], k)
    return s0, s1, s2, s3
