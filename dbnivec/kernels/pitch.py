"""The pitch tracker's inner loops. features/pitch.py says what they are for."""

import numpy as np

from dbnivec.kernels.compiling import compiled

WINDOW = 96  # samples that are correlated; a constant, so that the loop unrolls
REACH = 8  # states that the path can glide from one frame to the next

_compiled = compiled(nogil=True, fastmath=True, error_model="numpy")


@_compiled
def convolve(signal: np.ndarray, taps: np.ndarray) -> np.ndarray:
    """`np.convolve(signal, taps, "valid")` for symmetric taps, several times faster."""
    out = np.zeros(len(signal) - len(taps) + 1, np.float32)
    for start in range(0, len(out), 2048):
        piece = out[start : start + 2048]
        for k in range(len(taps)):
            tap, shifted = taps[k], signal[start + k :]
            for i in range(len(piece)):
                piece[i] += tap * shifted[i]
    return out


@_compiled
def nccf(signal: np.ndarray, centres: np.ndarray, num_lags: int) -> tuple[np.ndarray, np.ndarray]:
    """frames x lags: the correlation of two windows on either side of each centre; and power."""
    out = np.empty((len(centres), num_lags), np.float32)
    power = np.empty(len(centres), np.float32)
    sums = np.zeros(WINDOW + num_lags + 1)
    norms = np.empty(num_lags + 1, np.float32)
    middle = num_lags // 2
    for t in range(len(centres)):
        frame, row = signal[centres[t] - WINDOW // 2 - middle :], out[t]
        for i in range(WINDOW + num_lags):
            sums[i + 1] = sums[i] + np.float64(frame[i]) ** 2
        for i in range(num_lags + 1):
            norms[i] = np.float32(1) / np.sqrt(np.float32(sums[i + WINDOW] - sums[i] + 1e-9))
        for lag in range(num_lags):
            early = np.uint64(middle - lag // 2)  # unsigned indices spare numba's wrap-around test
            late = early + np.uint64(lag)
            product = np.float32(0)
            for j in range(np.uint64(WINDOW)):
                product += frame[early + j] * frame[late + j]
            row[lag] = product * norms[early] * norms[late]
        power[t] = (sums[middle + WINDOW] - sums[middle]) / WINDOW
    return out, power


@_compiled
def best_path(
    evidence: np.ndarray, weights: np.ndarray, prior: np.ndarray, glide: float, jump: float
) -> np.ndarray:
    """The states that maximise the sum of weights[t] * (evidence[t] + prior), less the moves.

    A move of d states costs min(glide * d^2, jump), and `jump` beyond REACH.
    """
    frames, states = evidence.shape
    costs = (glide * np.arange(-REACH, REACH + 1) ** 2).astype(np.float32)
    # Each row is shifted so that its best is 0, and floored at what a jump from there scores.
    floor = np.float32(-jump)
    scores = np.full((frames + 1, states + 2 * REACH), floor, np.float32)
    winners = np.empty(frames, np.int64)
    row = np.empty(states, np.float32)
    for t in range(frames):
        before, after, local, weight = scores[t], scores[t + 1, REACH:], evidence[t], weights[t]
        for s in range(states):
            best = floor
            for d in range(2 * REACH + 1):
                best = max(best, before[s + d] - costs[d])
            row[s] = best + weight * (local[s] + prior[s])
        winner, top = 0, row[0]
        for s in range(states):
            if row[s] > top:
                winner, top = s, row[s]
        winners[t] = winner
        for s in range(states):
            after[s] = max(row[s] - top, floor)
    path = winners.copy()
    for t in range(frames - 1, 0, -1):
        best = floor
        for d in range(2 * REACH + 1):
            if scores[t, path[t] + d] - costs[d] > best:
                best, path[t - 1] = scores[t, path[t] + d] - costs[d], path[t] + d - REACH
    return path
