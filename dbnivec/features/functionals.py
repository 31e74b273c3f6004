"""An utterance as one vector: statistics over time of its spectrum, prosody and voice quality."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from dbnivec.features.mfcc import add_deltas
from dbnivec.features.voice import (
    BANDS,
    DCT,
    OCTAVES,
    VOICING,
    VoiceConstants,
    log_spectrum,
)

BROAD_BANDS, CEPSTRA = 16, 14


@dataclass(frozen=True)
class FunctionalConstants:
    """Stored with a model."""

    version: Literal[1] = 1  # of all else in this module
    quantiles: tuple[float, float, float, float, float] = (0.02, 0.25, 0.5, 0.75, 0.98)
    lags: tuple[int, ...] = (2, 5, 10, 20)  # frames: from within a sound to about a syllable
    half_cycles: tuple[int, ...] = (1, 2, 3, 4)  # of each cosine over the utterance


def functionals(
    frames: np.ndarray, voice: VoiceConstants, constants: FunctionalConstants
) -> np.ndarray:
    """From `voice_frames`."""
    contours = _contours(frames, voice)
    count, energy = contours.shape[1], contours[:, -1]
    rows = np.ascontiguousarray(add_deltas(contours)[:, : 2 * count].T)
    mean, deviation = rows.mean(1, keepdims=True), rows.std(1, keepdims=True) + 1e-3
    standard, voicing = (rows - mean) / deviation, frames[:, VOICING]
    parts = [
        mean,
        np.log(deviation),
        *_distribution(rows, standard, constants.quantiles),
        *_by_kind_of_frame(rows, voicing, energy),
        _cosine_coefficients(rows[:count] - mean[:count], constants.half_cycles),
        _autocorrelations(standard[:count], constants.lags),
        _correlations(standard[BROAD_BANDS:count]),
        np.log([len(frames), voicing.sum() + 1]),
    ]
    return np.concatenate([np.ravel(part) for part in parts], dtype=np.float32)


def _contours(frames: np.ndarray, voice: VoiceConstants) -> np.ndarray:
    """frames x 40, with the broad bands first and the energy last."""
    bands, energy = log_spectrum(frames, voice)
    cepstra = bands @ DCT
    flux = np.diff(bands, axis=0, prepend=bands[:1])
    pitch_change = np.diff(frames[:, OCTAVES], prepend=frames[0, OCTAVES])
    return np.column_stack(
        [
            _pooled(bands, BROAD_BANDS),
            cepstra[:, 1 : 1 + CEPSTRA],
            np.log(_pooled(cepstra[:, 15:] ** 2, 3) + 1e-3),  # how clearly harmonics stand out
            np.log(_pooled(flux**2, 3) + 0.02),  # spectral flux
            np.log(abs(pitch_change) + 2e-3),  # unsteadiness of pitch
            frames[:, BANDS:],
            energy,
        ]
    )


def _pooled(columns: np.ndarray, groups: int) -> np.ndarray:
    """The means of `groups` equal runs of columns."""
    size = columns.shape[1] // groups
    return columns @ np.eye(groups, dtype=np.float32).repeat(size, axis=0) / size


def _distribution(
    rows: np.ndarray, standard: np.ndarray, shares: tuple[float, ...]
) -> list[np.ndarray]:
    """Quantiles, the ranges between them, skewness and kurtosis."""
    quantiles = np.sort(rows)[:, np.rint(np.multiply(shares, rows.shape[1] - 1)).astype(int)]
    ranges = np.log(quantiles[:, [3, 4]] - quantiles[:, [1, 0]] + 1e-2)
    squares = standard * standard
    skewness, kurtosis = (squares * standard).mean(1), (squares * squares).mean(1)
    return [quantiles, ranges, np.arcsinh(skewness), np.log(kurtosis + 0.1)]


def _by_kind_of_frame(
    rows: np.ndarray, voicing: np.ndarray, energy: np.ndarray
) -> list[np.ndarray]:
    """Means and deviations over the voiced, the unvoiced and the loudest frames."""
    audible = np.exp(energy / 4)
    weights = np.column_stack([voicing**2 * audible, (1 - voicing) ** 2 * audible, audible**4])
    weights = (weights + 1e-6) / (weights + 1e-6).sum(0, np.float64)
    means = rows @ weights
    variances = np.square(rows, dtype=np.float64) @ weights - means**2
    return [means, np.log(np.sqrt(variances.clip(0)) + 1e-2)]


def _cosine_coefficients(centred: np.ndarray, half_cycles: tuple[int, ...]) -> np.ndarray:
    """Each contour's rise and fall over the utterance."""
    length = centred.shape[1]
    cosines = np.cos(np.pi / length * np.outer(np.arange(length) + 0.5, half_cycles))
    return centred @ cosines / length


def _autocorrelations(standard: np.ndarray, lags: tuple[int, ...]) -> np.ndarray:
    products = [np.vecdot(standard[:, lag:], standard[:, :-lag]) for lag in lags]
    return np.array(products) / standard.shape[1]


def _correlations(standard: np.ndarray) -> np.ndarray:
    return (standard @ standard.T / standard.shape[1])[np.tri(len(standard), k=-1, dtype=bool)]
