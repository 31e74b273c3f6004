"""The beam search behind `Hmm.align`. Only states inside the beam are scored or remembered."""

import numpy as np

from dbnivec.kernels.compiling import compiled

LOG_ZERO = -1e30  # the score of no path; fast math rules out infinity
NEGLIGIBLE = -12.0  # a Gaussian this far below its state's best adds nothing to a float32 sum


@compiled(fastmath=True)
def _log_density(row: np.ndarray, terms: np.ndarray, joint: np.ndarray) -> float:
    """log sum_c exp(terms_c . row), with `joint` as scratch space."""
    peak = np.float32(LOG_ZERO)
    for gauss in range(len(terms)):
        dot = np.float32(0)
        for column in range(len(row)):
            dot += terms[gauss, column] * row[column]
        joint[gauss] = dot
        peak = max(peak, dot)
    total = np.float32(0)
    for gauss in range(len(terms)):
        if joint[gauss] - peak > NEGLIGIBLE:
            total += np.exp(joint[gauss] - peak)
    return peak + np.log(total)


@compiled()
def _look_ahead(optional: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By position: where a path may land instead of there, and the frames it needs from there."""
    size = len(optional)
    landing, needed = np.arange(size + 1), np.zeros(size + 1, np.int64)
    after_run = size
    for at in range(size - 1, -1, -1):
        if not optional[at]:
            after_run = at
        elif at == 0 or not optional[at - 1]:
            landing[at] = after_run
        needed[at] = 1 + min(needed[at + 1], needed[landing[at + 1]])
    return landing, needed


@compiled(fastmath=True)
def viterbi(
    frames: np.ndarray,
    terms: np.ndarray,
    first: np.ndarray,
    states: np.ndarray,
    optional: np.ndarray,
    silence_penalties: np.ndarray,
    beam: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and log-likelihoods by frame. Paths that cannot end in time are dropped at once,
    so the best of the rest always ends."""
    (count, dim), size = frames.shape, len(states)
    landing, needed = _look_ahead(optional)
    row, joint = np.zeros(terms.shape[1], np.float32), np.empty(len(terms), np.float32)
    density, scored_at = np.empty(len(first), np.float32), np.full(len(first), -1)
    score, arriving = np.empty(size + 1), np.full(size + 1, LOG_ZERO)
    # The trellis is ragged: the cell of position p in frame t is origin[t] + p.
    origin, used = np.empty(count, np.int64), 0
    arrived_by = np.zeros(size + 1, np.int16)  # like a backpointer: how many positions back
    backpointers, log_likelihoods = np.empty(16 * count, np.int16), np.empty(16 * count, np.float32)
    arriving[0] = arriving[landing[0]] = 0.0
    low, high = 0, landing[0] + 1
    row[2 * dim] = 1
    for t in range(count):
        for column in range(dim):
            row[column], row[dim + column] = frames[t, column], frames[t, column] ** 2
        while used + high - low > len(backpointers):
            backpointers = np.concatenate((backpointers, backpointers))
            log_likelihoods = np.concatenate((log_likelihoods, log_likelihoods))
        origin[t], used, best = used - low, used + high - low, LOG_ZERO
        for at in range(low, high):
            score[at] = LOG_ZERO
            if arriving[at] > LOG_ZERO and at < size and needed[at] <= count - t:
                state = states[at]
                if scored_at[state] != t:
                    own = terms[first[state] : first[state + 1]]
                    density[state], scored_at[state] = _log_density(row, own, joint), t
                score[at] = arriving[at] + density[state] - silence_penalties[t] * optional[at]
                backpointers[origin[t] + at] = arrived_by[at]
                log_likelihoods[origin[t] + at] = density[state]
                best = max(best, score[at])
            arriving[at] = LOG_ZERO
        active, low, high = range(low, high), size, 0
        for at in active:
            if score[at] > LOG_ZERO and score[at] >= best - beam:
                for onto in (at, at + 1, landing[at + 1]):
                    if score[at] > arriving[onto]:
                        arriving[onto], arrived_by[onto] = score[at], onto - at
                low, high = min(low, at), max(high, landing[at + 1] + 1)
    path, scores = np.empty(count, np.int64), np.empty(count, np.float32)
    at = size - arrived_by[size]
    for t in range(count - 1, -1, -1):
        path[t], scores[t] = at, log_likelihoods[origin[t] + at]
        at -= backpointers[origin[t] + at]
    return path, scores
