"""Cutting a long recording and its text into pieces that are small enough to search exactly.

As in Moreno et al. (ICSLP 1998), the cuts lie where the syllables that were recognised without the
text agree with it. What goes wrong in one piece cannot spread to the next.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from dbnivec.tone.search import STATES, UNITS, Path
from dbnivec.tone.text.pinyin import Syllable

SURE = 8  # initials and finals in a row that hardly agree by chance
SMALL, LARGE = 200_000, 4_000_000  # frames x syllables: cut at a sure anchor; cut in any case
_NONE = np.zeros((0, 3), int)


def pieces(heard: Path, text: Sequence[Syllable]) -> Iterator[tuple[slice, slice]]:
    """Frames, and the syllables of the text that go with them, in order."""
    whole = np.array([len(heard.states), len(text)])
    anchors = _anchors(heard, text, 0 * whole, whole) if whole.prod() > SMALL else _NONE
    waiting = [(0 * whole, whole, anchors)]
    while waiting:
        start, end, inside = waiting.pop()
        size = (end - start).prod()
        if size > SMALL and not _has_sure(inside):
            distant = _anchors(heard, text, start, end, distant=True)
            inside = distant if _has_sure(distant) else inside
        if size <= (SMALL if _has_sure(inside) else LARGE):
            yield slice(start[0], end[0]), slice(start[1], end[1])
            continue
        at, cut = 0, (start + end) // 2
        if len(inside):
            longest = np.flatnonzero(inside[:, 2] == inside[:, 2].max())
            at = int(longest[len(longest) // 2])
            cut = inside[at, :2]
        waiting += [(cut, end, inside[at + 1 :]), (start, cut, inside[:at])]


def _has_sure(anchors: np.ndarray) -> bool:
    return bool((anchors[:, 2] >= SURE).any())


def _anchors(
    heard: Path, text: Sequence[Syllable], start: np.ndarray, end: np.ndarray, distant: bool = False
) -> np.ndarray:
    """For each run of units that agree: the frame and syllable in its middle, and its length.

    The fewest edits keep count in a text that repeats itself, but miss a passage between two long
    gaps. The most trigrams in common find such `distant` ones.
    """
    from rapidfuzz.distance import LCSseq, Levenshtein

    spans = heard.spans[slice(*np.searchsorted(heard.spans[:, 0], [start[0], end[0]]))]
    initials, finals = heard.states[spans - [0, 1]].T // STATES
    recognised = np.column_stack([np.where(initials == finals, 0, initials), finals]).ravel()
    written = [
        UNITS.index(u or "sil") for x in text[start[1] : end[1]] for u in (x.initial, x.final)
    ]
    width, matcher = (3, LCSseq) if distant else (1, Levenshtein)
    edits = matcher.editops(_ngrams(recognised.tolist(), width), _ngrams(written, width))
    runs = [(a, b, size + width - 1) for a, b, size in edits.as_matching_blocks() if size > 1]
    rows = [(spans[(a + n // 2) // 2, 0], start[1] + (b + n // 2) // 2, n) for a, b, n in runs]
    return np.array(rows, int).reshape(-1, 3)


def _ngrams(units: list[int], width: int) -> list[tuple[int, ...]]:
    return [tuple(units[at : at + width]) for at in range(len(units) - width + 1)]
