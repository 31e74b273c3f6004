"""Synthetic syllables and words: real ones, lengthened and given a textbook contour of any tone.

Read sentences hold almost no tone in its full citation form, which is what a learner records.
"""

import numpy as np

from dbnivec.tone.best.contours import (
    ENERGY,
    OCTAVES,
    POINTS,
    VOICING,
    Contours,
    interpolate,
    syllable_mean,
)

# The tone; pitch at the start, turn and end on Chao's scale of 1 to 5; earliest and latest turn.
FORMS = np.array(
    [
        (1, 4.5, 4.6, 4.5, 0.2, 0.8),
        (1, 4.3, 4.3, 4.2, 0.2, 0.8),
        (2, 3.0, 2.8, 4.8, 0.15, 0.45),
        (2, 3.0, 2.5, 3.7, 0.3, 0.55),  # the shallow rise of Taiwan and the south
        (3, 2.7, 1.0, 3.0, 0.4, 0.65),
        (3, 2.8, 1.2, 0.9, 0.45, 0.8),  # the half third tone, which does not rise again
        (4, 5.0, 4.8, 1.3, 0.15, 0.4),
        (4, 5.0, 4.4, 2.0, 0.15, 0.45),
        (0, 3.6, 2.4, 1.4, 0.3, 0.6),  # the neutral tone after tone 1, and so on
        (0, 4.2, 3.2, 1.7, 0.3, 0.6),
        (0, 2.6, 3.4, 3.4, 0.3, 0.6),
        (0, 1.9, 1.3, 1.1, 0.3, 0.6),
    ]
)
FULL_FORMS, HALF_THIRD = 8, 5  # how many come before the neutral ones; and a row
NEUTRAL_SHARE = 0.2  # of the words
OCTAVES_PER_LEVEL = (0.11, 0.27)
SECONDS, SECONDS_IN_WORDS = (0.25, 0.75), (0.22, 0.5)
CREAKY_BELOW = 1.6  # on Chao's scale
SHORTENED_THIRDS = 0.5  # the share of real lone third tones that lose their rise


def citation_forms(
    contours: Contours, chosen: np.ndarray, size: int, rng: np.random.Generator
) -> tuple[Contours, np.ndarray]:
    """The `chosen` syllables with random tones, as utterances of `size` 1 or 2; and the tones."""
    count, words = len(chosen), len(chosen) // size

    def per_word(low: float, high: float) -> np.ndarray:
        return rng.uniform(low, high, (words, 1)).repeat(size, axis=0)

    points = _lengthened(contours.points[chosen].astype(np.float32), rng)
    forms = FORMS[_word_forms(words, rng) if size == 2 else rng.integers(FULL_FORMS, size=count)]
    time, is_neutral = _voiced_time(points, rng), forms[:, :1] == 0
    is_second = np.arange(count)[:, None] % size
    levels = _levels(forms, time, rng) - is_second * per_word(0, 0.5)

    register = syllable_mean(points, points[..., OCTAVES])[::size, None].repeat(size, axis=0)
    ripple = points[..., OCTAVES] - _smoothed(points[..., OCTAVES])  # the real voice's own
    step = per_word(*OCTAVES_PER_LEVEL)
    points[..., OCTAVES] = register + step * (levels - 3.2) + ripple * rng.random((count, 1))
    # A voice grows weaker as it falls, and towards its end.
    points[..., ENERGY] -= points[..., ENERGY].max(axis=1, keepdims=True)
    fade = rng.uniform(0, 4, (count, 1)) * (is_second == size - 1) * time**4
    points[..., ENERGY] += per_word(0, 0.9) * levels - fade - is_neutral * per_word(0, 1.5)
    _creak(points, (levels < CREAKY_BELOW) & (rng.random((count, 1)) < 0.5), rng)

    seconds = np.exp(per_word(*np.log(SECONDS_IN_WORDS if size == 2 else SECONDS)))
    seconds *= np.where(is_neutral, per_word(0.55, 1.0), 1 + is_second * per_word(0, 0.7))
    made = Contours(points, seconds[:, 0], np.zeros(count), np.full(words, size))
    return made, forms[:, 0].astype(int)


def _word_forms(count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows of FORMS, in pairs. A third tone does not rise before another tone, nor meet a third."""
    first, second = rng.integers(FULL_FORMS, size=(2, count))
    tones = FORMS[:, 0].astype(int)
    first[tones[first] == 3] = HALF_THIRD
    are_neutral = rng.random(count) < NEUTRAL_SHARE
    second[are_neutral] = FULL_FORMS + tones[first[are_neutral]] - 1
    first[(tones[first] == 3) & (tones[second] == 3)] = np.argmax(tones == 2)
    return np.column_stack([first, second]).ravel()


def shorten_thirds(contours: Contours, lone_thirds: np.ndarray, rng: np.random.Generator) -> None:
    """In place. Many speakers end a third tone at its lowest, as most do in Taiwan."""
    rows = np.flatnonzero(lone_thirds & (rng.random(len(lone_thirds)) < SHORTENED_THIRDS))
    kept, time = rng.uniform(0.5, 0.7, (len(rows), 1)), np.linspace(0, 1, POINTS)
    contours.points[rows] = _resampled(contours.points[rows], kept * time)
    contours.points[rows, :, ENERGY] -= rng.uniform(0, 3, kept.shape) * time**4
    contours.seconds[rows] *= kept[:, 0] * rng.uniform(1, 1.5, len(rows))


def _resampled(points: np.ndarray, times: np.ndarray) -> np.ndarray:
    """`times` are syllables x POINTS, from 0 to 1."""
    places = (POINTS - 1) * times + POINTS * np.arange(len(points))[:, None]
    return interpolate(points.reshape(-1, points.shape[-1]), places)


def _lengthened(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In slow speech the final grows more than the initial."""
    return _resampled(points, np.linspace(0, 1, POINTS) ** rng.uniform(0.6, 1, (len(points), 1)))


def _voiced_time(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """syllables x POINTS: from 0 where the vowel sets in to 1 at, or a little before, the end."""
    energy = points[..., ENERGY]
    vowel = (points[..., VOICING] > 0.6) & (energy > energy.max(axis=1, keepdims=True) - 2)
    first = np.minimum(vowel.argmax(axis=1), POINTS // 2)[:, None]
    last = POINTS - 1 - rng.uniform(0, 2, first.shape)
    return np.clip((np.arange(POINTS) - first) / (last - first), 0, 1)


def _levels(forms: np.ndarray, time: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """syllables x POINTS: each form's contour, with its own height and some play in its corners."""
    count = len(forms)
    corners = forms[:, 1:4] + rng.normal(0, 0.2, (count, 3)) + rng.normal(0, 0.2, (count, 1))
    start, middle, end = corners.T[..., None]
    turn = rng.uniform(forms[:, 4], forms[:, 5])[:, None]
    before, after = np.minimum(time / turn, 1), np.maximum(time - turn, 0) / (1 - turn)
    return _smoothed(start + (middle - start) * before + (end - middle) * after)


def _smoothed(rows: np.ndarray) -> np.ndarray:
    padded = np.pad(rows, ((0, 0), (1, 1)), mode="edge")
    return (padded[:, :-2] + rows + padded[:, 2:]) / 3


def _creak(points: np.ndarray, creaky: np.ndarray, rng: np.random.Generator) -> None:
    """In place. Creak is hardly periodic, and the tracker wavers in it or drops an octave."""
    halved = rng.random((len(points), 1)) < 0.25
    points[..., VOICING] *= np.where(creaky, rng.uniform(0.3, 0.9, creaky.shape), 1)
    points[..., OCTAVES] += creaky * (rng.normal(0, 0.05, creaky.shape) - 0.8 * halved)
