"""Dividing a long recording at its pauses, into parts with a level and register of their own."""

from collections.abc import Callable, Iterator

import numpy as np

from dbnivec.audio.disk import Array

LONGEST = 2000  # frames
PAUSE = 30  # frames


def utterances(count: int, log_energy: Callable[[slice], np.ndarray]) -> Iterator[slice]:
    """Slices of `count` frames, none longer than LONGEST. `log_energy` gives that of a slice."""
    start = 0
    while count - start > LONGEST:
        window = slice(start + LONGEST // 4, min(start + LONGEST, count - LONGEST // 4))
        quietest = np.convolve(log_energy(window), np.ones(PAUSE), "valid").argmin()
        cut = window.start + int(quietest) + PAUSE // 2
        yield slice(start, cut)
        start = cut
    yield slice(start, count)


def utterances_of(mfccs: Array) -> list[slice]:
    return list(utterances(len(mfccs), lambda frames: mfccs[frames][:, 0]))


def spans_by_utterance(
    mfccs: Array, spans: np.ndarray, margin: int
) -> Iterator[tuple[slice, np.ndarray]]:
    """The frames within `margin` of each utterance's syllables, and their spans among those."""
    starts = [part.start for part in utterances_of(mfccs)]
    for own in filter(len, np.split(spans, np.searchsorted(spans.mean(axis=1), starts))):
        near = slice(max(0, own[0, 0] - margin), own[-1, 1] + margin)
        yield near, own - near.start
