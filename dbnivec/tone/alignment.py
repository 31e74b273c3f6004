"""Matching a recording with a text that may not be quite what was said.

The audio is first searched for any syllables at all. That path is the yardstick: where the text
does much worse, it was misread, or something else was said.
"""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar, cast

import numpy as np

from dbnivec.audio.disk import Array, derived
from dbnivec.features.neighbours import runs
from dbnivec.tone.anchors import pieces
from dbnivec.tone.search import GARBAGE, STATES, Costs, Path, free_path, text_path
from dbnivec.tone.text.pinyin import Syllable

WORD = 3  # syllables: so few that do not fit may be a misreading, rather than another text
SHORTEST = 8  # frames of speech that may be a syllable
LEAST_DEVIATION = 0.06  # of the fits of a set
SHUFFLES = 4  # see Matcher.advantage
FREE_BREAKS, CHANCE = 2, 10.0  # see Matcher._fit

Rows = TypeVar("Rows", bound=Array)


@dataclass(frozen=True)
class Tolerance:
    """How far speech may stray from its text. Stored with a model."""

    costs: Costs = field(default_factory=Costs)
    scale: float = 0.35  # of the log-likelihoods: Gaussians are far too sure of themselves
    doubt: float = 12.0  # a doubtful syllable loses more, over the root of its number of frames
    least_fit: float = 0.42  # a text below this is another recording's
    # A word said alone is often so drawn out that it is heard as more syllables than it has.
    word_factor: float = field(default=2.0, metadata={"absent": 1.0})  # of `garbage_frame` there

    def for_text(self, text: Sequence[Syllable]) -> "Tolerance":
        factor = self.word_factor if 0 < len(text) <= WORD else 1
        costs = replace(self.costs, garbage_frame=factor * self.costs.garbage_frame)
        return replace(self, costs=costs)


class Alignment(NamedTuple):
    states: np.ndarray  # of each frame; GARBAGE in speech that the text lacks
    spans: np.ndarray  # syllables x (first frame, frame after last); equal if it was not spoken
    doubtful: np.ndarray  # for each syllable, whether the sound fails to fit it
    untranscribed: np.ndarray  # the spans of the speech that the text lacks
    fit: float  # 1 if the text does as well as any syllables, and 0 if no better than none
    is_foreign: bool  # the text is not this recording's

    @property
    def units(self) -> np.ndarray:
        """Each frame's index into UNITS, which is that of silence outside the text's syllables."""
        return np.where(self.states == GARBAGE, 0, self.states // STATES)

    @classmethod
    def without_text(cls, spans: np.ndarray, num_frames: int) -> "Alignment":
        return cls(
            np.zeros(num_frames, int), spans, np.zeros(len(spans), bool), spans[:0], 1, False
        )


def is_spoken(spans: np.ndarray) -> np.ndarray:
    return spans[:, 1] > spans[:, 0]


def for_spoken(compute: Callable[[np.ndarray], Rows], spans: np.ndarray, others: float = 0) -> Rows:
    """A row for each span: what `compute` makes of the spoken ones, and `others` in the rest."""
    spoken = is_spoken(spans)
    found = compute(spans[spoken].astype(int) if spoken.any() else np.array([[0, 1]]))
    before = np.append(0, spoken.cumsum())

    def read(start: int, stop: int) -> np.ndarray:
        rows = np.full((stop - start, found.shape[1]), others, found.dtype)
        rows[spoken[start:stop]] = found[before[start] : before[stop]]
        return rows

    return cast(Rows, derived(found, len(spans), read))


class Matcher:
    """For one recording. `score` gives frames x states for one of `parts` at a time."""

    def __init__(
        self, parts: Sequence[slice], score: Callable[[slice], np.ndarray], tolerance: Tolerance
    ) -> None:
        self._parts, self._score, self.tolerance = parts, score, tolerance
        self._held: tuple[slice, np.ndarray] | None = None
        self.heard = Path.joined([free_path(self._scores(x), tolerance.costs) for x in parts])
        self._speech = self.heard.states >= STATES

    def match(self, text: Sequence[Syllable]) -> Alignment:
        """Any of the text may be unspoken, and any of the speech untranscribed."""
        if len(self.heard.spans) == len(text) <= WORD:
            return self.force(text)
        path = self._search(text, self.tolerance.costs)
        for syllables, frames in self._misreadings(path):
            self._force_into(path, frames, text, syllables, pauses=True)
        return self.judge(path, may_be_foreign=True)

    def advantage(self, text: Sequence[Syllable]) -> float:
        """The share of the loss of the text's syllables in random order that their own saves."""
        rng = random.Random(0)
        texts = [text, *(rng.sample(text, len(text)) for _ in range(SHUFFLES))]
        own, *others = (self._losses(self._search(each, None)).sum() for each in texts)
        return float(1 - own / min(others)) if min(others) > 0 else 0.0

    def force(self, text: Sequence[Syllable]) -> Alignment:
        """All of the text is spoken, and nothing else."""
        return self.judge(self._search(text, None))

    def divide(self, text: Sequence[Syllable], stretches: np.ndarray) -> Alignment:
        """Within known boundaries: rows of first frame, frame after last, syllables."""
        path = Path(
            np.zeros_like(self.heard.states), np.repeat(stretches[:, :2], stretches[:, 2], 0)
        )
        for (start, end, count), done in zip(stretches, stretches[:, 2].cumsum(), strict=True):
            if end > start:
                own = slice(done - count, done)
                self._force_into(path, slice(start, end), text, own, pauses=False)
        return self.judge(path)

    def _scores(self, part: slice) -> np.ndarray:
        if self._held is None or self._held[0] != part:
            self._held = part, self.tolerance.scale * self._score(part)
        return self._held[1]

    def _relative_scores(self, frames: slice) -> np.ndarray:
        """frames x (states, GARBAGE), less the score of the state that was heard."""
        rows = np.zeros((frames.stop - frames.start, GARBAGE + 1), np.float32)
        for part in self._parts:
            start, stop = max(frames.start, part.start), min(frames.stop, part.stop)
            if start < stop:
                own = self._scores(part)[start - part.start : stop - part.start]
                heard = np.take_along_axis(own, self.heard.states[start:stop, None], axis=1)
                rows[start - frames.start : stop - frames.start, :GARBAGE] = own - heard
        rows[self._speech[frames], GARBAGE] = -self.tolerance.costs.garbage_frame
        return rows

    def _path(
        self, frames: slice, text: Sequence[Syllable], costs: Costs | None, pauses: bool = True
    ) -> Path:
        scores = self._relative_scores(frames)
        return text_path(
            np.maximum(scores, -costs.worst_frame) if costs else scores, text, costs, pauses
        )

    def _losses(self, path: Path) -> np.ndarray:
        """Each syllable's, against what was heard."""
        scores = [
            np.take_along_axis(self._relative_scores(x), path.states[x, None], 1)
            for x in self._parts
        ]
        totals = np.concatenate([[[0.0]], *scores]).ravel()
        np.maximum(totals, -self.tolerance.costs.worst_frame, out=totals).cumsum(out=totals)
        return -np.diff(totals[path.spans]).ravel()

    def _search(self, text: Sequence[Syllable], costs: Costs | None) -> Path:
        return Path.joined([self._path(x, text[own], costs) for x, own in pieces(self.heard, text)])

    def _force_into(
        self, path: Path, frames: slice, text: Sequence[Syllable], own: slice, pauses: bool
    ) -> None:
        forced = self._path(frames, text[own], None, pauses)
        path.states[frames], path.spans[own] = forced.states, forced.spans + frames.start

    def _misreadings(self, path: Path) -> list[tuple[slice, slice]]:
        """Each word that was not found, with the frames in which about as much else was said."""
        found, count = [], len(path.spans)
        for first, last in runs(~is_spoken(path.spans)):
            start = path.spans[first - 1, 1] if first else 0
            stop = path.spans[last, 0] if last < count else len(path.states)
            said = self._garbage(path, slice(start, stop))
            size, heard = last - first, self._count_heard(said)
            is_all = size == count  # and so it must be here, however unlike it is
            if _may_be_misread(size, heard) and (is_all or len(said) >= SHORTEST * size):
                frames = slice(start, stop) if is_all else slice(said[0], said[-1] + 1)
                found.append((slice(first, last), frames))
        return found

    def _garbage(self, path: Path, frames: slice) -> np.ndarray:
        """The numbers of those frames that hold speech and no text."""
        return frames.start + np.flatnonzero(
            (path.states[frames] == GARBAGE) & self._speech[frames]
        )

    def _count_heard(self, frames: np.ndarray) -> int:
        return int(np.isin(self.heard.spans.sum(axis=1) // 2, frames).sum())

    def judge(self, path: Path, may_be_foreign: bool = False) -> Alignment:
        spans, lengths = path.spans, np.diff(path.spans).ravel()
        losses = self._losses(path)
        doubtful = ~is_spoken(spans) | (losses > self.tolerance.doubt * np.sqrt(lengths))
        said = (self._garbage(path, slice(*run)) for run in runs(path.states == GARBAGE))
        extra = [(each[0], each[-1] + 1) for each in said if len(each) >= SHORTEST]
        fit = self._fit(path, losses.sum())
        is_word = _may_be_misread(len(spans), len(self.heard.spans))
        is_foreign = may_be_foreign and not is_word and fit < self.tolerance.least_fit
        return Alignment(
            path.states, spans, doubtful, np.array(extra, int).reshape(-1, 2), fit, is_foreign
        )

    def _fit(self, path: Path, loss: float) -> float:
        """What the syllables gain over garbage, as a share of the most that they could.

        Chance gains something too: by picking bits here and there, and the more so if the text is
        much shorter or longer than the speech.
        """
        costs, ratio = self.tolerance.costs, len(path.spans) / max(1, len(self.heard.spans))
        breaks = len(runs(path.states == GARBAGE)) + len(runs(~is_spoken(path.spans)))
        chance = costs.garbage * max(0, breaks - FREE_BREAKS) + CHANCE * abs(np.log(ratio))
        gain = np.diff(path.spans).sum() - (loss + chance) / costs.garbage_frame
        return float(gain / max(1, self._speech.sum() * min(1, ratio)))


def _may_be_misread(written: int, heard: int) -> bool:
    """Whether so many syllables in place of the text's may be an attempt at them."""
    return written <= WORD and heard <= 2 * written + 1


def outlier_threshold(fits: Sequence[float]) -> float:
    """Four robust deviations below the median. A weak aligner refuses little, but ranks well."""
    deviation = 1.48 * np.median(abs(np.subtract(fits, np.median(fits))))  # the scaled MAD
    return float(np.median(fits) - 4 * max(deviation, LEAST_DEVIATION))
