"""Synthetic lone syllables: real ones, lengthened and given a textbook contour of any tone.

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
    ]
)
OCTAVES_PER_LEVEL = (0.11, 0.27)
SECONDS = (0.25, 0.75)
CREAKY_BELOW = 1.6  # on Chao's scale


def citation_forms(
    contours: Contours, chosen: np.ndarray, rng: np.random.Generator
) -> tuple[Contours, np.ndarray]:
    """The `chosen` syllables, each as an utterance of its own with a random tone; and the tones."""
    count = len(chosen)
    points = _lengthened(contours.points[chosen].astype(np.float32), rng)
    forms = FORMS[rng.integers(len(FORMS), size=count)]
    time = _voiced_time(points, rng)
    levels = _levels(forms, time, rng)

    register = syllable_mean(points, points[..., OCTAVES])[:, None]
    ripple = points[..., OCTAVES] - _smoothed(points[..., OCTAVES])  # the real voice's own
    step = rng.uniform(*OCTAVES_PER_LEVEL, (count, 1))
    points[..., OCTAVES] = register + step * (levels - 3.2) + ripple * rng.random((count, 1))
    # A voice grows weaker as it falls, and towards its end.
    fall, fade = rng.uniform(0, 0.9, (count, 1)), rng.uniform(0, 4, (count, 1))
    points[..., ENERGY] += fall * (levels - levels[:, :1]) - fade * time**4
    _creak(points, (levels < CREAKY_BELOW) & (rng.random((count, 1)) < 0.5), rng)

    shortest, longest = np.log(SECONDS)
    seconds, pauses = np.exp(rng.uniform(shortest, longest, count)), np.zeros(count)
    return Contours(points, seconds, pauses, np.ones(count, int)), forms[:, 0].astype(int)


def _lengthened(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """In slow speech the final grows more than the initial."""
    places = (POINTS - 1) * np.linspace(0, 1, POINTS) ** rng.uniform(0.6, 1, (len(points), 1))
    rows = points.reshape(-1, points.shape[-1])
    return interpolate(rows, places + POINTS * np.arange(len(points))[:, None])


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
