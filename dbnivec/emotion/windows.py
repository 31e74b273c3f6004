"""Cutting a long recording at its pauses, into windows about as long as an utterance."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

# In units of the usual window's length, which is 4 s.
LONG_PAUSE = 0.5  # is a window of its own
SENTENCE_PAUSE = 0.125  # ends a window
MARGIN = 0.05  # of a long pause, which stays with the speech
LEAST_SPEECH = 0.2  # on each side of a cut in a shorter pause
LONGEST = 1.5


class Window(NamedTuple):
    """In samples."""

    start: int
    end: int
    speech: int  # 0 in a long pause


def cut_at_pauses(spans: np.ndarray, length: int, usual: float) -> list[Window]:
    """Windows that cover `length` samples, whose speech lies in `spans`: rows of start and end."""
    if not len(spans):
        return [Window(0, length, 0)]
    pauses = np.concatenate([[0], spans.ravel(), [length]]).reshape(-1, 2)
    long = pauses[pauses[:, 1] - pauses[:, 0] >= LONG_PAUSE * usual]
    margin = int(MARGIN * usual)
    edges = {0, length}
    edges |= {start + margin for start in long[:, 0].tolist() if start > 0}
    edges |= {end - margin for end in long[:, 1].tolist() if end < length}
    return [
        Window(start, end, int(np.diff(_within(spans, start, end)).sum()))
        for first, last in pairwise(sorted(edges))
        for start, end in _divided(spans, first, last, usual)
    ]


def _divided(spans: np.ndarray, first: int, last: int, usual: float) -> Iterator[tuple[int, int]]:
    """Cuts at the longest pause, again and again. Speech without a pause is cut evenly."""
    waiting = [(first, last)]
    while waiting:
        start, end = waiting.pop()
        own = _within(spans, start, end)
        is_too_long = len(own) > 0 and end - start > LONGEST * usual
        spoken = np.diff(own).cumsum()
        least_side = np.minimum(spoken[:-1], spoken[-1:] - spoken[:-1])
        pauses = (own[1:, 0] - own[:-1, 1]) * (least_side >= LEAST_SPEECH * usual)
        if pauses.max(initial=0) > (0 if is_too_long else SENTENCE_PAUSE * usual):
            middle = int(own[pauses.argmax(), 1] + pauses.max() // 2)
            waiting += [(middle, end), (start, middle)]
        else:
            count = round((end - start) / usual) if is_too_long else 1
            yield from pairwise(np.linspace(start, end, count + 1).astype(int).tolist())


def _within(spans: np.ndarray, start: int, end: int) -> np.ndarray:
    first, last = spans[:, 1].searchsorted(start, "right"), spans[:, 0].searchsorted(end)
    return spans[first:last].clip(start, end)
