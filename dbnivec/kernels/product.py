"""The matrix products of a training step, for processors with AVX-512.

BLAS copies both factors into a layout of its own before it multiplies, which is costly for matrices
this small. Here examples already lie side by side, one to a lane. Each loop keeps a 4 x 4 tile of
sums in registers; narrower processors have too few of those, and are left to BLAS.
"""

from typing import Any

import numpy as np
from llvmlite.binding import get_host_cpu_features

from dbnivec.kernels.simd import LANES, broadcast, kernel, lane_sum, load, store

_WIDE = get_host_cpu_features().get("avx512f", False)


def matmul(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> np.ndarray:
    """`np.matmul` for float32 matrices."""
    fits = _WIDE and out.flags.c_contiguous and (len(out), *b.shape) == (*a.shape, out.shape[1])
    if fits and b.flags.c_contiguous and b.shape[1] % (4 * LANES) == 0:
        _per_example(a, b, out)
    elif fits and a.flags.c_contiguous and b.flags.f_contiguous and len(b) % LANES == 0:
        _over_examples(a, b.T, out)
    else:
        np.matmul(a, b, out=out)
    return out


@kernel
def _per_example(weights: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """out = weights @ columns."""
    width, zero = columns.shape[1] // LANES, broadcast(0)
    for start in range(0, width, 4):
        for top in range(0, len(weights), 4):
            i0, i1, i2, i3 = _four_rows(top, len(weights))
            sums0 = sums1 = sums2 = sums3 = (zero, zero, zero, zero)
            for k in range(len(columns)):
                at = k * width + start
                x = (
                    load(columns, at),
                    load(columns, at + 1),
                    load(columns, at + 2),
                    load(columns, at + 3),
                )
                sums0 = _add_products(sums0, weights[i0, k], x)
                sums1 = _add_products(sums1, weights[i1, k], x)
                sums2 = _add_products(sums2, weights[i2, k], x)
                sums3 = _add_products(sums3, weights[i3, k], x)
            for i, sums in ((i0, sums0), (i1, sums1), (i2, sums2), (i3, sums3)):
                for j in range(4):
                    store(out, i * width + start + j, sums[j])


@kernel
def _over_examples(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """out = a @ b.T."""
    width, zero = a.shape[1] // LANES, broadcast(0)
    for top in range(0, len(a), 4):
        i0, i1, i2, i3 = _four_rows(top, len(a))
        for left in range(0, len(b), 4):
            j0, j1, j2, j3 = _four_rows(left, len(b))
            sums0 = sums1 = sums2 = sums3 = (zero, zero, zero, zero)
            for k in range(width):
                x = (
                    load(b, j0 * width + k),
                    load(b, j1 * width + k),
                    load(b, j2 * width + k),
                    load(b, j3 * width + k),
                )
                sums0 = _add_products(sums0, load(a, i0 * width + k), x)
                sums1 = _add_products(sums1, load(a, i1 * width + k), x)
                sums2 = _add_products(sums2, load(a, i2 * width + k), x)
                sums3 = _add_products(sums3, load(a, i3 * width + k), x)
            for i, sums in ((i0, sums0), (i1, sums1), (i2, sums2), (i3, sums3)):
                out[i, j0], out[i, j1] = lane_sum(sums[0]), lane_sum(sums[1])
                out[i, j2], out[i, j3] = lane_sum(sums[2]), lane_sum(sums[3])


@kernel
def _four_rows(first: int, count: int) -> tuple[int, int, int, int]:
    """At the matrix's edge the last row is simply done more than once."""
    return first, min(first + 1, count - 1), min(first + 2, count - 1), min(first + 3, count - 1)


@kernel
def _add_products(sums: Any, factor: Any, x: Any) -> Any:
    return (
        sums[0] + factor * x[0],
        sums[1] + factor * x[1],
        sums[2] + factor * x[2],
        sums[3] + factor * x[3],
    )
