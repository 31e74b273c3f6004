"""The 42 prosodic features of a syllable: Table 1 of Chao et al."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

OWN_FEATURES = 14  # 9 of pitch, 2 of energy, 3 of duration


@dataclass(frozen=True)
class ProsodyConstants:
    """Stored with a model."""

    version: Literal[1] = 1  # of all else in this module
    longest_gap: int = 20  # frames; a syllable further away than this is not a neighbour
    baseline_reach: int = 150  # spoken frames on each side, whose mean pitch is the baseline
    pitch_unit: float = 0.4  # octaves
    energy_unit: float = 3.0  # natural logarithm of power
    ridge: float = 0.06  # pulls slopes and curvature to zero where few frames are voiced


def syllable_features(
    pitch: np.ndarray,
    log_energy: np.ndarray,
    spans: np.ndarray,
    constants: ProsodyConstants,
) -> np.ndarray:
    """syllables x 42: a syllable's own 14 features, then the preceding and the following one's.

    `pitch` is frames x (voicing, F0) and `spans` is syllables x (first frame, frame after last).
    Pitch and energy are relative to this utterance alone. Every value lies in [-1, 1]. At an
    utterance's edge or a pause, the missing neighbour has level pitch on the baseline,
    and the least energy and duration.
    """
    if len(spans) == 0 or len(pitch) == 0:
        return np.zeros((len(spans), 3 * OWN_FEATURES), np.float32)
    starts = np.clip(spans[:, 0], 0, len(pitch) - 1)
    lengths = np.clip(spans[:, 1], starts + 1, len(pitch)) - starts
    syllable = np.repeat(np.arange(len(spans)), lengths)  # of each spoken frame
    offset = np.arange(len(syllable)) - (np.cumsum(lengths) - lengths)[syllable]
    frames = starts[syllable] + offset
    time = 2 * (offset + 0.5) / lengths[syllable] - 1  # from -1 to 1 within each syllable

    weights = _reliability(pitch[frames, 0], log_energy[frames])
    contour = _relative_pitch(pitch[frames, 1], weights, constants.baseline_reach)
    contour /= constants.pitch_unit
    joined = starts[1:] - (starts + lengths)[:-1] <= constants.longest_gap
    own = np.column_stack(
        [
            _pitch_features(contour, weights, time, syllable, constants.ridge),
            _energy_features(log_energy, frames, syllable, lengths) / constants.energy_unit,
            _duration_features(lengths, joined),
        ]
    )
    return _with_neighbours(np.tanh(own / 2), joined).astype(np.float32)


def _reliability(voicing: np.ndarray, log_energy: np.ndarray) -> np.ndarray:
    """Each frame's weight in the fits: a loud vowel carries the tone, and its F0 is surest."""
    loudness = np.minimum(log_energy - np.percentile(log_energy, 95), 0)
    return voicing.astype(float) ** 4 * np.exp(0.7 * loudness) + 1e-5


def _relative_pitch(f0: np.ndarray, weights: np.ndarray, reach: int) -> np.ndarray:
    """Log pitch less its moving average, which holds the speaker's register and its drift."""
    octaves, window = np.log2(f0), np.hanning(2 * reach + 1)
    total, mass = (np.convolve(x, window)[reach:-reach] for x in (weights * octaves, weights))
    return np.clip(octaves - total / mass, -1, 1)


def _pitch_features(
    contour: np.ndarray, weights: np.ndarray, time: np.ndarray, syllable: np.ndarray, ridge: float
) -> np.ndarray:
    """syllables x 9: a parabola's three coefficients, then each third's mean and slope."""
    count = syllable[-1] + 1
    legendre = np.column_stack([np.ones_like(time), time, 1.5 * time**2 - 0.5])
    parabola = _fit(legendre, contour, weights, syllable, count, ridge)
    third = (1.5 * (time + 1)).astype(int)
    line = np.column_stack([np.ones_like(time), 3 * (time + 1) - 2 * third - 1])
    thirds = _fit(line, contour, weights, 3 * syllable + third, 3 * count, ridge)
    thirds = thirds.reshape(count, 3, 2)
    return np.column_stack([parabola * [1, 2, 2], thirds[:, :, 0], 3 * thirds[:, :, 1]])


def _fit(
    basis: np.ndarray,
    values: np.ndarray,
    weights: np.ndarray,
    groups: np.ndarray,
    count: int,
    ridge: float,
) -> np.ndarray:
    """groups x basis functions: weighted least squares within each group of frames."""
    size = basis.shape[1]
    weighted = basis * (weights / np.bincount(groups, weights)[groups])[:, None]
    gram = np.tile(np.diag([1e-9] + [ridge] * (size - 1)), (count, 1, 1))
    moments = np.zeros((count, size))
    np.add.at(gram, groups, weighted[:, :, None] * basis[:, None, :])
    np.add.at(moments, groups, weighted * values[:, None])
    return np.linalg.solve(gram, moments[:, :, None])[:, :, 0]


def _energy_features(
    log_energy: np.ndarray, frames: np.ndarray, syllable: np.ndarray, lengths: np.ndarray
) -> np.ndarray:
    """syllables x 2: the means of log energy and of its first derivative."""
    padded = np.pad(log_energy, 1, mode="edge")
    derivative = (padded[2:] - padded[:-2]) / 2
    level = np.bincount(syllable, log_energy[frames]) / lengths
    slope = np.bincount(syllable, derivative[frames]) / lengths
    return np.column_stack([level - np.median(level), 10 * slope])


def _duration_features(lengths: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """syllables x 3, as logarithms: duration, and its ratios to the two neighbours' (else 1)."""
    duration = np.log(lengths)
    steps = np.diff(duration) * joined
    return np.column_stack([duration - np.median(duration), np.r_[0, steps], np.r_[-steps, 0]])


def _with_neighbours(own: np.ndarray, joined: np.ndarray) -> np.ndarray:
    absent = np.zeros(OWN_FEATURES)
    absent[[9, 11]] = -1  # energy and duration
    preceding = np.vstack([absent, np.where(joined[:, None], own[:-1], absent)])
    following = np.vstack([np.where(joined[:, None], own[1:], absent), absent])
    return np.hstack([own, preceding, following])
