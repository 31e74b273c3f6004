"""Telling a call, with a party on each channel, from one sound that several channels share."""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.audio.disk import Array
from dbnivec.audio.spectra import FRAME_SECONDS, power_spectra

BAND_EDGES = (200, 500, 1000, 2000, 3400)  # Hz: what a telephone keeps
# In dB. Two microphones in a room give up to about 5, and cross-talk that is 6 dB down 12.
MIN_SEPARATION = 7
OVER_NOISE, UNDER_PEAK = 12, 25  # dB, for a frame to count as speech
SAME_ENVELOPE = 0.9  # a correlation
# In frames, which are 32 ms apart.
ECHO, SYLLABLE, MAX_DELAY, VOWEL = 4, 5, 32, 2
HARMONICS = (200, 1500)  # Hz, where a voice shows them best
PERIODS = np.arange(1 / 500, 1 / 70, 1 / 16000)  # seconds
VOICED = 0.35  # an autocorrelation
VOICED_SHARE = 0.05  # of the loud frames
EXCERPT_SECONDS = 30

SpeechFinder = Callable[[np.ndarray, int], np.ndarray]  # samples and their rate to spans of speech


def hold_different_speech(channels: Sequence[Array], rate: int) -> bool:
    """Whether any two channels do. Copies, late or faint ones, silence and noise do not count."""
    if len(channels) == 1 or len(channels[0]) / rate < ECHO * FRAME_SECONDS:
        return False
    levels = [_band_levels(each, rate) for each in channels]
    return any(
        _separation(levels[a], levels[b]) > MIN_SEPARATION
        and _has_voice(channels[a], rate)
        and _has_voice(channels[b], rate)
        for a, b in combinations(range(len(channels)), 2)
    )


def holds_speech(samples: Array, rate: int, find_speech: SpeechFinder) -> bool:
    """Animals and engines have a pitch too, so only a detector can tell. It stops at the first."""
    step = EXCERPT_SECONDS * rate
    return any(
        len(find_speech(samples[at : at + step], rate)) for at in range(0, len(samples), step)
    )


def _has_voice(samples: Array, rate: int) -> bool:
    """Whether some of its loud frames are periodic at a voice's pitch, unlike wind or waves."""
    hertz, blocks = power_spectra(samples, rate)
    band = (hertz > HARMONICS[0]) & (hertz < HARMONICS[1])
    cosines = np.cos(2 * np.pi * np.outer(hertz[band], PERIODS))
    levels, voiced = [], []
    for block in blocks:
        magnitudes = np.sqrt(block[:, band])  # in the powers, one resonance would pass for a pitch
        voiced.append((magnitudes @ cosines).max(axis=1) > VOICED * magnitudes.sum(axis=1))
        levels.append(_decibels(block[:, band].sum(axis=1)))
    loud = _is_loud(np.concatenate(levels))
    count = np.count_nonzero(loud & np.concatenate(voiced))
    return bool(count >= max(VOWEL, VOICED_SHARE * loud.sum()))


def _decibels(power: np.ndarray) -> np.ndarray:
    """Over what rounding to 16 bits leaves, and never below 0."""
    return 10 * np.log10(np.maximum(12 * power, 1)).astype(np.float32)


def _is_loud(levels: np.ndarray) -> np.ndarray:
    """Which frames stand out enough to be speech."""
    noise, peak = np.percentile(levels, [10, 98])
    return levels > max(noise + OVER_NOISE, peak - UNDER_PEAK)


def _band_levels(samples: Array, rate: int) -> np.ndarray:
    """frames x bands, in dB."""
    hertz, blocks = power_spectra(samples, rate)
    in_band = np.digitize(hertz, BAND_EDGES)[:, None] == np.arange(1, len(BAND_EDGES))
    return np.vstack([_decibels(block @ in_band) for block in blocks])


def _separation(first: np.ndarray, second: np.ndarray) -> float:
    """The sum of how far each channel at times gets ahead of the other, in a typical band.

    For two copies of one sound that is 0 at any gains: what one leads by, the other lags by.
    """
    first, second = _lined_up(first, second)
    sums = [_lead(a, b) + _lead(b, a) for a, b in zip(first.T, second.T, strict=True)]
    return float(np.median(sums))


def _lead(own: np.ndarray, other: np.ndarray) -> float:
    """By how much `own` at times exceeds `other` and its echoes, in frames that may be speech."""
    speaking = _is_loud(own)
    nearby = sliding_window_view(np.pad(other, ECHO), 2 * ECHO + 1).max(axis=1)
    return np.percentile((own - nearby)[speaking], 97) if speaking.sum() >= SYLLABLE else -np.inf


def _lined_up(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Without the delay, if one is evidently a late copy of the other."""
    envelopes = 10 ** (first / 40), 10 ** (second / 40)

    def likeness(lag: int) -> float:
        a, b = (each - each.mean(axis=0) for each in _overlap(*envelopes, lag))
        return float(np.vdot(a, b) / (np.linalg.norm(a) * np.linalg.norm(b) + 1e-9))

    most = min(MAX_DELAY, len(first) // 2)
    lag = max(range(-most, most + 1), key=likeness)
    return _overlap(first, second, lag if likeness(lag) > SAME_ENVELOPE else 0)


def _overlap(first: np.ndarray, second: np.ndarray, lag: int) -> tuple[np.ndarray, np.ndarray]:
    length = len(first) - abs(lag)
    return first[max(lag, 0) :][:length], second[max(-lag, 0) :][:length]
