"""The E-step of a diagonal GMM in one pass, with sixteen components in the lanes.

With z = (1, x, x^2), log p(x, c) is z times the component's terms, and the statistics are the sum
of z times the posteriors: two small matrix products with a softmax between them.
"""

import math
from typing import Any

import numpy as np

from dbnivec.simd import LANES, kernel, lane_max, lane_sum, load, spread, store, zero_lanes

CHUNK = 64  # frames at a time: all stays in the L1 cache, and float32 sums stay short
ROWS = 8  # of a product at a time, each in a register


def accumulate(
    frames: np.ndarray, centre: np.ndarray, terms: np.ndarray, least: float
) -> tuple[np.ndarray, float]:
    """The sums of P(c | x) z, C x (1 + 2D) like `terms`, and of log p(x), for x less `centre`."""
    count, width = terms.shape
    groups, padded = -(-count // LANES), -(-width // ROWS) * ROWS
    table = np.pad(terms, [(0, groups * LANES - count), (0, padded - width)])
    table[count:, 0] = -1e30  # spare lanes never win
    grouped = zero_lanes(groups, padded)
    grouped[:] = table.reshape(groups, LANES, padded).mT
    z, sums = np.zeros((CHUNK, padded), np.float32), np.zeros(grouped.shape)
    scratch = zero_lanes(groups, CHUNK), zero_lanes(padded)
    log_likelihood = _all_chunks(frames, centre, grouped, least, z, *scratch, sums)
    return sums.mT.reshape(-1, padded)[:count, :width], log_likelihood


@kernel
def _all_chunks(
    frames: Any, centre: Any, terms: Any, least: float, z: Any, scores: Any, part: Any, sums: Any
) -> float:
    log_likelihood = 0.0
    for start in range(0, len(frames), CHUNK):
        chunk = frames[start : start + CHUNK]
        _expand(chunk, centre, z)
        for group in range(len(terms)):
            _multiply(z, terms[group], scores[group])
        log_likelihood += _softmax(scores, len(chunk), least)
        for group in range(len(terms)):
            _multiply(z.T, scores[group], part)
            for k in range(len(part)):
                for lane in range(LANES):
                    sums[group, k, lane] += part[k, lane]
    return log_likelihood


@kernel
def _expand(chunk: Any, centre: Any, z: Any) -> None:
    """Rows of (1, x, x^2); rows past the chunk's end are zero and so add nothing."""
    dim = len(centre)
    for t in range(len(chunk)):
        frame, linear, squares = chunk[t], z[t, 1:], z[t, 1 + dim :]
        z[t, 0] = 1
        for d in range(dim):
            x = frame[d] - centre[d]
            linear[d], squares[d] = x, x * x
    z[len(chunk) :] = 0


@kernel
def _multiply(a: Any, b: Any, out: Any) -> None:
    """out = a @ b. Eight independent sums keep the multipliers busy."""
    for i in range(0, len(a), ROWS):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = spread(0)
        for k in range(len(b)):
            row = load(b, k)
            s0, s1 = s0 + a[i, k] * row, s1 + a[i + 1, k] * row
            s2, s3 = s2 + a[i + 2, k] * row, s3 + a[i + 3, k] * row
            s4, s5 = s4 + a[i + 4, k] * row, s5 + a[i + 5, k] * row
            s6, s7 = s6 + a[i + 6, k] * row, s7 + a[i + 7, k] * row
        for offset, total in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
            store(out, i + offset, total)


@kernel
def _softmax(scores: Any, count: int, least: float) -> float:
    """Turn log p(x, c) into P(c | x) for `count` frames. Returns the sum of log p(x)."""
    end, peaks, product = len(scores) * CHUNK, 0.0, 1.0
    for t in range(count):
        best = load(scores, t)
        for row in range(t + CHUNK, end, CHUNK):
            best = max(best, load(scores, row))
        peak, joint = lane_max(best), spread(0)
        for row in range(t, end, CHUNK):
            store(scores, row, _exp(max(load(scores, row) - peak, least)))
            joint += load(scores, row)
        total = lane_sum(joint)
        for row in range(t, end, CHUNK):
            store(scores, row, load(scores, row) / total)
        peaks += peak
        product *= total
    return peaks + math.log(product)


@kernel
def _exp(x: Any) -> Any:
    """e^x for -40 <= x <= 0, to 1e-5: a Taylor series for e^(x/64), squared six times."""
    y = spread(1)
    for order in range(7, 0, -1):
        y = 1 + x * (1 / (64 * order)) * y
    for _ in range(6):
        y *= y
    return y
