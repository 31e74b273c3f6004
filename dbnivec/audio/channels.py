"""Telling a call, with a party on each channel, from one sound that several channels share."""

from itertools import combinations

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.audio.recording import Recording
from dbnivec.audio.spectra import FRAME_SECONDS, power_spectra

BAND_EDGES = (200, 500, 1000, 2000, 3400)  # Hz: what a telephone keeps
# In dB. Two microphones in a room give up to about 5, and cross-talk that is 6 dB down 12.
MIN_SEPARATION = 7
OVER_NOISE, UNDER_PEAK = 12, 25  # dB, for a frame to count as speech
SAME_ENVELOPE = 0.9  # a correlation
# In frames, which are 32 ms apart.
ECHO, SYLLABLE, MAX_DELAY = 4, 5, 32


def hold_different_speech(recording: Recording) -> bool:
    """Whether any two channels do. Copies, late or faint ones, silence and hiss do not count."""
    if recording.num_channels == 1 or recording.seconds < ECHO * FRAME_SECONDS:
        return False
    levels = [_band_levels(each, recording.rate) for each in recording.samples.T]
    return any(_separation(*pair) > MIN_SEPARATION for pair in combinations(levels, 2))


def _band_levels(samples: np.ndarray, rate: int) -> np.ndarray:
    """frames x bands, in dB over what rounding to 16 bits leaves, and never below 0."""
    hertz, blocks = power_spectra(samples, rate)
    in_band = np.digitize(hertz, BAND_EDGES)[:, None] == np.arange(1, len(BAND_EDGES))
    power = np.vstack([block @ in_band for block in blocks])
    return 10 * np.log10(np.maximum(12 * power, 1))


def _separation(first: np.ndarray, second: np.ndarray) -> float:
    """The sum of how far each channel at times gets ahead of the other, in a typical band.

    For two copies of one sound that is 0 at any gains: what one leads by, the other lags by.
    """
    first, second = _lined_up(first, second)
    sums = [_lead(a, b) + _lead(b, a) for a, b in zip(first.T, second.T, strict=True)]
    return float(np.median(sums))


def _lead(own: np.ndarray, other: np.ndarray) -> float:
    """By how much `own` at times exceeds `other` and its echoes, in frames that may be speech."""
    noise, peak = np.percentile(own, [10, 98])
    speaking = own > max(noise + OVER_NOISE, peak - UNDER_PEAK)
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
