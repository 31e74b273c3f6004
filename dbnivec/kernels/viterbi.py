"""The beam search behind `Hmm.align`, and the exact one behind `Graph.best_path`."""

import numpy as np

from dbnivec.kernels.compiling import compiled

LOG_ZERO = -1e30  # the score of no path; fast math rules out infinity
NEGLIGIBLE = -12.0  # a Gaussian this far below its state's best adds nothing to a float32 sum


@compiled(fastmath=True)
def _expand(frame: np.ndarray, row: np.ndarray) -> None:
    """Writes x, x^2 and 1 into `row`."""
    dim = len(frame)
    for column in range(dim):
        row[column], row[dim + column] = frame[column], frame[column] ** 2
    row[2 * dim] = 1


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
    so the best of the rest always ends. Only states inside the beam are scored or remembered."""
    count, size = len(frames), len(states)
    landing, needed = _look_ahead(optional)
    row, joint = np.zeros(terms.shape[1], np.float32), np.empty(len(terms), np.float32)
    density, scored_at = np.empty(len(first), np.float32), np.full(len(first), -1)
    score, arriving = np.empty(size + 1), np.full(size + 1, LOG_ZERO)
    # The trellis is ragged: the cell of position p in frame t is origin[t] + p.
    origin, used = np.empty(count, np.int64), 0
    arrived_by = np.zeros(size + 1, np.uint8)  # like a backpointer: how many positions back
    backpointers = np.empty(16 * count, np.uint8)
    arriving[0] = arriving[landing[0]] = 0.0
    low, high = 0, landing[0] + 1
    for t in range(count):
        _expand(frames[t], row)
        while used + high - low > len(backpointers):
            filled, backpointers = backpointers[:used], np.empty(2 * len(backpointers), np.uint8)
            backpointers[:used] = filled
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
        _expand(frames[t], row)
        own = terms[first[states[at]] : first[states[at] + 1]]
        path[t], scores[t] = at, _log_density(row, own, joint)
        at -= backpointers[origin[t] + at]
    return path, scores


@compiled(fastmath=True, nogil=True)
def best_path(
    scores: np.ndarray,
    columns: np.ndarray,
    first_arc: np.ndarray,
    sources: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Each frame's node on the best path from the first node to the last; see `Graph`.

    Node n is entered by arcs first_arc[n] to first_arc[n + 1]. A junction's column is -1.
    """
    count, size = len(scores), len(columns)
    order = np.concatenate((np.flatnonzero(columns >= 0), np.flatnonzero(columns < 0)[1:]))
    totals, taken = np.full((2, size), LOG_ZERO), np.empty((count + 1, size), np.uint8)
    for t in range(count + 1):  # frames so far
        now = t % 2
        totals[now, 0] = LOG_ZERO if t else 0.0
        for node in order:
            row = now if columns[node] < 0 else 1 - now
            best, choice = LOG_ZERO, 0
            for arc in range(first_arc[node], first_arc[node + 1]):
                total = totals[row, sources[arc]] - costs[arc]
                if total > best:
                    best, choice = total, arc - first_arc[node]
            if t and columns[node] >= 0:
                best += scores[t - 1, columns[node]]
            totals[now, node], taken[t, node] = best, choice
    if totals[count % 2, size - 1] < LOG_ZERO / 2:
        raise ValueError("no path through the graph takes this many frames")
    path, node, t = np.empty(count, np.int64), size - 1, count
    while t:
        source = sources[first_arc[node] + taken[t, node]]
        if columns[node] >= 0:
            t -= 1
            path[t] = node
        node = source
    return path
