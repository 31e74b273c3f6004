"""The input of the system `best`: each syllable's pitch, energy and cepstra, time-normalised."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

STEPS, POINTS = 8, 16  # in each syllable; a step of the network holds two points
VOICING, OCTAVES, ENERGY, CEPSTRA = 0, 1, 2, slice(3, None)  # the channels of a point


@dataclass(frozen=True)
class ContourConstants:
    """Stored with a model."""

    version: Literal[1] = 1  # of all else in this module
    longest_pause: float = 0.5  # seconds; longer ones and an utterance's edges count as this
    reference_duration: float = 0.22  # seconds
    reference_f0: float = 160.0  # Hz
    energy_range: float = 10.0  # natural logarithm of power, below the syllables' mean peak
    cepstrum_unit: float = 20.0


class Contours(NamedTuple):
    """The syllables of some utterances, end to end."""

    points: np.ndarray  # syllables x POINTS x channels
    seconds: np.ndarray
    pauses: np.ndarray  # seconds before each syllable; an utterance's first is not used
    sizes: np.ndarray  # syllables in each utterance

    @classmethod
    def joined(cls, parts: Sequence["Contours"]) -> "Contours":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def as_float16(self) -> "Contours":
        """To hold many copies of a corpus."""
        return self._replace(points=self.points.astype(np.float16))

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.sizes) - self.sizes

    def per_syllable(self, values: np.ndarray) -> np.ndarray:
        """From a row for each utterance, a row for each syllable."""
        return np.repeat(values, self.sizes, axis=0).astype(np.float32)

    def utterance_mean(self, values: np.ndarray) -> np.ndarray:
        """For each syllable, the mean of `values` over its utterance."""
        return self.per_syllable((np.add.reduceat(values, self.starts).T / self.sizes).T)


def sample_contours(
    mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray, frame_seconds: float
) -> Contours:
    """One utterance's contours. `spans` are in frames, and need not be whole."""
    frames = np.column_stack([pitch[:, 0], np.log2(pitch[:, 1]), mfccs])
    lengths = np.maximum(spans[:, 1] - spans[:, 0], 1)
    times = spans[:, :1] - 0.5 + lengths[:, None] * (np.arange(POINTS) + 0.5) / POINTS
    pauses = np.r_[0, frame_seconds * (spans[1:, 0] - spans[:-1, 1])]
    points = interpolate(frames, times)
    return Contours(points, lengths * frame_seconds, pauses, np.array([len(spans)]))


def interpolate(rows: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`rows[places]`, for places between rows too."""
    places = np.clip(places, 0, len(rows) - 1)
    below, above = rows[np.floor(places).astype(int)], rows[np.ceil(places).astype(int)]
    return below + (places % 1).astype(np.float32)[..., None] * (above - below)


def syllable_mean(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of `values` (syllables x POINTS) over each syllable's loud and voiced points."""
    energy = points[..., ENERGY]
    weights = points[..., VOICING] ** 4 * np.exp(0.7 * (energy - energy.max(1, keepdims=True)))
    return np.average(values, axis=1, weights=weights + 1e-4)


def network_inputs(contours: Contours, constants: ContourConstants) -> np.ndarray:
    """syllables x STEPS x features, all of about unit size and free of level and microphone."""
    points, mean = contours.points, contours.utterance_mean
    voicing, octaves, energy = (points[..., each] for each in (VOICING, OCTAVES, ENERGY))
    height = syllable_mean(points, octaves)
    pitch = octaves - mean(height)[:, None]
    by_point = [
        4 * np.clip(pitch, -1, 1),
        2 * np.tanh(4 * (octaves - height[:, None])),
        1.5 * np.tanh(20 * np.gradient(octaves, axis=1)) * voicing,
        3 * voicing - 2,
        1 + np.maximum(energy - mean(energy.max(axis=1))[:, None], -constants.energy_range) / 2,
    ]
    cepstra = points[..., CEPSTRA] - mean(points[..., CEPSTRA].mean(axis=1))[:, None]
    cepstra /= constants.cepstrum_unit

    duration = np.log(contours.seconds / constants.reference_duration)
    pauses = np.clip(contours.pauses, 0, constants.longest_pause)
    pauses[contours.starts] = constants.longest_pause
    pauses = np.log1p(100 * pauses) / 2
    register = mean(height) - np.log2(constants.reference_f0)
    by_syllable = [
        2 * np.clip(duration, -1.5, 1.5),
        3 * np.clip(duration - mean(duration), -1.5, 1.5),
        pauses,
        np.roll(pauses, -1),
        contours.per_syllable(1 / contours.sizes),
        5 * np.sqrt(mean(syllable_mean(points, pitch**2))) - 1,  # the speaker's range
        2 * np.clip(register, -1, 1),  # all that places a lone syllable
    ]
    shape = len(points), STEPS, -1
    wholes = np.stack(by_syllable, axis=-1)[:, None].repeat(STEPS, axis=1)
    parts = np.stack(by_point, axis=-1).reshape(shape), cepstra.reshape(shape), wholes
    return np.concatenate(parts, axis=-1, dtype=np.float32)
