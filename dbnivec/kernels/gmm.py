"""The E-step of a diagonal GMM in one pass, with sixteen components in the lanes.

log p(x, c) is (1, x, x^2) times the component's terms, and the statistics are the sums of
(1, x, x^2) times the posteriors: small matrix products with a softmax between them.
"""

import math
from typing import Any

import numpy as np

from dbnivec.kernels import simd
from dbnivec.kernels.simd import LANES, broadcast, kernel, load, store, zero_lanes

CHUNK = 128  # frames at a time: all stays in the L1 cache, and float32 sums stay short
ROWS = 8  # frames whose scores are summed side by side, which keeps the multipliers busy


def accumulate(
    frames: np.ndarray, centre: np.ndarray, terms: np.ndarray, least: float
) -> tuple[np.ndarray, float]:
    """The sums of P(c | x) (1, x, x^2), shaped like `terms`, and of log p(x); x less `centre`."""
    count, width = terms.shape
    groups = -(-count // LANES)
    table = np.zeros((groups * LANES, width), np.float32)
    table[:count], table[count:, 0] = terms, -1e30  # spare lanes never win
    grouped = zero_lanes(groups, width)
    grouped[:] = table.reshape(groups, LANES, width).mT
    x, sums = np.zeros((CHUNK, len(centre)), np.float32), np.zeros(grouped.shape)
    scratch = x, zero_lanes(groups, CHUNK), zero_lanes(width)
    total = _all_chunks(frames, np.tile(centre, ROWS), grouped, least, *scratch, sums)
    return sums.mT.reshape(table.shape)[:count], total


@kernel
def _all_chunks(
    frames: Any, centres: Any, terms: Any, least: float, x: Any, scores: Any, part: Any, sums: Any
) -> float:
    log_likelihood = 0.0
    for start in range(0, len(frames), CHUNK):
        count = min(CHUNK, len(frames) - start)
        for t in range(0, count, ROWS):
            _centre(frames[start + t : start + t + ROWS].reshape(-1), centres, x[t:].reshape(-1))
            for group in range(len(terms)):
                _log_joint(x[t:], terms[group], scores[group, t:])
        log_likelihood += _softmax(scores, count, least)
        for group in range(len(terms)):
            _statistics(x, scores[group, :count], part)
            long_sums, short_sums = sums[group].reshape(-1), part.reshape(-1)
            for n in range(len(short_sums)):
                long_sums[n] += short_sums[n]
    return log_likelihood


@kernel
def _centre(values: Any, centres: Any, out: Any) -> None:
    for n in range(len(values)):
        out[n] = values[n] - centres[n]
    lines = len(values) // LANES + 1
    for line in range(2 * lines, 3 * lines):  # fetch later frames while these are scored
        simd.prefetch(values, line)


@kernel
def _log_joint(x: Any, terms: Any, out: Any) -> None:
    """log p(x, c) for the first eight frames."""
    dim = x.shape[1]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = load(terms, 0)
    for d in range(dim):
        b, q = load(terms, 1 + d), load(terms, 1 + dim + d)
        s0, s1 = s0 + x[0, d] * (b + q * x[0, d]), s1 + x[1, d] * (b + q * x[1, d])
        s2, s3 = s2 + x[2, d] * (b + q * x[2, d]), s3 + x[3, d] * (b + q * x[3, d])
        s4, s5 = s4 + x[4, d] * (b + q * x[4, d]), s5 + x[5, d] * (b + q * x[5, d])
        s6, s7 = s6 + x[6, d] * (b + q * x[6, d]), s7 + x[7, d] * (b + q * x[7, d])
    for t, score in enumerate((s0, s1, s2, s3, s4, s5, s6, s7)):
        store(out, t, score)


@kernel
def _statistics(x: Any, posteriors: Any, out: Any) -> None:
    """The sums of P(c | x) (1, x, x^2), four columns side by side; the last may be repeated."""
    dim = x.shape[1]
    store(out, 0, simd.sum_rows(posteriors))
    for a in range(0, dim, 4):
        b, c, d = min(a + 1, dim - 1), min(a + 2, dim - 1), min(a + 3, dim - 1)
        sa = sb = sc = sd = broadcast(0), broadcast(0)
        for t in range(len(posteriors)):
            p = load(posteriors, t)
            sa, sb = _add_moments(sa, p, x[t, a]), _add_moments(sb, p, x[t, b])
            sc, sd = _add_moments(sc, p, x[t, c]), _add_moments(sd, p, x[t, d])
        for column, (first, second) in ((a, sa), (b, sb), (c, sc), (d, sd)):
            store(out, 1 + column, first)
            store(out, 1 + dim + column, second)


@kernel
def _add_moments(sums: Any, posterior: Any, x: float) -> Any:
    weighted = posterior * x
    return sums[0] + weighted, sums[1] + weighted * x


@kernel
def _softmax(scores: Any, count: int, least: float) -> float:
    """Turn log p(x, c) into P(c | x) for `count` frames. Returns the sum of log p(x)."""
    end, peaks, product = len(scores) * CHUNK, 0.0, 1.0
    for t in range(count):
        best = load(scores, t)
        for row in range(t + CHUNK, end, CHUNK):
            best = max(best, load(scores, row))
        peak, joint = simd.lane_max(best), broadcast(0)
        for row in range(t, end, CHUNK):
            store(scores, row, _exp(max(load(scores, row) - peak, least)))
            joint += load(scores, row)
        total = simd.lane_sum(joint)
        for row in range(t, end, CHUNK):
            store(scores, row, load(scores, row) / total)
        peaks, product = peaks + peak, product * total  # a logarithm for each would be slow
        if product > 1e300 / end:
            peaks, product = peaks + math.log(product), 1.0
    return peaks + math.log(product)


@kernel
def _exp(x: Any) -> Any:
    """e^x for -40 <= x <= 0, to 1e-5: a Taylor series for e^(x/64), squared six times."""
    y = broadcast(1)
    for order in range(7, 0, -1):
        y = 1 + x * (1 / (64 * order)) * y
    for _ in range(6):
        y *= y
    return y
