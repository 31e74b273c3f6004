"""Pitch tracking: the best path through normalised cross-correlations (docs/pitch.md)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, num_frames
from dbnivec.settings import setting

RATE = 4000  # Hz; the harmonics that carry pitch lie below a quarter of it
STATES_PER_OCTAVE = 36
VOICED = 0.5  # a voicing score above this means a voiced frame

_SINC_ZEROS = 5  # lags on each side that interpolate the correlation
_TAPS = 97  # of the band-pass filter
_QUIET = 0.003  # of speech's power: a frame this quiet has half the weight in the path
_SILENT = 0.001  # of speech's power: a frame this quiet has its voicing score halved
_RELIABLE = 0.35  # below this voicing score, F0 is interpolated
_FREE_RANGE = 0.7  # octaves on each side of the utterance's median that cost nothing


@dataclass(frozen=True)
class PitchSettings:
    min_f0: float = setting(50.0, "lowest pitch, in Hz", least=20)
    max_f0: float = setting(600.0, "highest pitch, in Hz; at most 1000")
    octave_cost: float = setting(0.06, "bias against each halving of the pitch")
    glide_cost: float = setting(10.0, "cost of a squared change in octaves per 10 ms")
    jump_cost: float = setting(1.4, "cost of any larger leap, in frames of perfect voicing")
    range_cost: float = setting(0.3, "cost of each octave beyond the utterance's usual range")

    def __post_init__(self) -> None:
        if not 1.1 * self.min_f0 <= self.max_f0 <= RATE / 4:
            raise InputError(f"max_f0 must be from 1.1 times min_f0 to {RATE // 4} Hz")


def pitch(samples: np.ndarray, mfcc_settings: MfccSettings, settings: PitchSettings) -> np.ndarray:
    """frames x 2, one row per MFCC frame: a voicing score from 0 to 1, and F0 in Hz.

    F0 is interpolated through unvoiced frames, so it is always positive.
    """
    from dbnivec.kernels.pitch import best_path

    centres = _frame_centres(len(samples), mfcc_settings)
    if len(centres) == 0:
        return np.zeros((0, 2), np.float32)
    octaves, _ = _candidates(settings)
    periodicity, loudness = _correlate(samples, mfcc_settings.sample_frequency, centres, settings)
    evidence = _discount_subharmonics(periodicity)
    step = mfcc_settings.frame_shift / 10
    weights = step * loudness / (loudness + _QUIET)
    moves = settings.glide_cost / step / STATES_PER_OCTAVE**2, settings.jump_cost

    # The first pass finds the speaker's range, which settles doubtful octaves in the second.
    prior = settings.octave_cost * octaves
    path = best_path(evidence, weights, prior, *moves)
    median = weighted_median(octaves[path], _voicing(periodicity, path, loudness))
    prior -= settings.range_cost * np.clip(abs(octaves - median) - _FREE_RANGE, 0, 0.5)
    path = best_path(evidence, weights, prior, *moves)

    voicing = _voicing(periodicity, path, loudness)
    contour = octaves[path] + _peak_offset(periodicity, path) / STATES_PER_OCTAVE
    f0 = settings.min_f0 * 2 ** _interpolate_unvoiced(contour, voicing > _RELIABLE)
    return np.column_stack([voicing, f0]).astype(np.float32)


def weighted_median(values: np.ndarray, weights: np.ndarray) -> float:
    order = np.argsort(values)
    mass = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(mass, mass[-1] / 2)]])


def _frame_centres(num_samples: int, framing: MfccSettings) -> np.ndarray:
    """The middle of each MFCC frame, in samples at RATE."""
    first = (framing.window_size if framing.snip_edges else framing.window_shift) / 2
    centres = first + framing.window_shift * np.arange(num_frames(num_samples, framing))
    return np.rint(centres * (RATE / framing.sample_frequency)).astype(np.int64)


def _correlate(
    samples: np.ndarray, rate: float, centres: np.ndarray, settings: PitchSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's correlation (frames x candidates), and power relative to speech (frames)."""
    from dbnivec.kernels.pitch import WINDOW, convolve, nccf

    _, interpolator = _candidates(settings)
    margin = WINDOW + len(interpolator)
    signal = convolve(_resample(samples, rate, margin + _TAPS // 2), _band_pass())
    correlations, power = nccf(signal, centres + margin, len(interpolator))
    return correlations @ interpolator, power / _speech_power(power)


def _discount_subharmonics(periodicity: np.ndarray) -> np.ndarray:
    """A wave that repeats almost exactly after half of a period does not have that period."""
    evidence = periodicity.copy()
    octave_above = periodicity[:, STATES_PER_OCTAVE:]
    evidence[:, :-STATES_PER_OCTAVE] -= 2 * np.maximum(octave_above - 0.9, 0)
    return evidence


def _resample(samples: np.ndarray, rate: float, margin: int) -> np.ndarray:
    """The signal at RATE without its mean, between two margins of zeros."""
    import soxr

    signal = soxr.resample(np.asarray(samples - samples.mean(), np.float32), rate, RATE, "LQ")
    zeros = np.zeros(margin, np.float32)
    return np.concatenate([zeros, signal, zeros])


@cache
def _band_pass() -> np.ndarray:
    """70 to 1,200 Hz, with a slight tilt that keeps the first formant from outweighing F0."""
    hertz = np.fft.rfftfreq(512, 1 / RATE)
    high_pass, low_pass = hertz**4 / (hertz**4 + 70**4), 1 / (1 + (hertz / 1200) ** 8)
    gain = high_pass * low_pass / (1 + (hertz / 300) ** 2) ** 0.1
    taps = np.roll(np.fft.irfft(gain), _TAPS // 2)[:_TAPS]
    return (taps * np.hanning(_TAPS)).astype(np.float32)


@cache
def _candidates(settings: PitchSettings) -> tuple[np.ndarray, np.ndarray]:
    """Candidate pitches in octaves above min_f0, and the lags x candidates sinc interpolator."""
    count = int(np.log2(settings.max_f0 / settings.min_f0) * STATES_PER_OCTAVE) + 1
    octaves = np.arange(count) / STATES_PER_OCTAVE
    periods = RATE / (settings.min_f0 * 2**octaves)
    distance = np.arange(int(periods[0]) + _SINC_ZEROS + 1)[:, None] - periods
    taper = np.cos(np.pi / 2 * distance / _SINC_ZEROS) ** 2 * (abs(distance) < _SINC_ZEROS)
    return octaves.astype(np.float32), (np.sinc(distance) * taper).astype(np.float32)


def _speech_power(power: np.ndarray) -> float:
    """The power of typical speech: amplitude-weighted, so that added silence changes nothing."""
    return max(float(power.sum() / (np.sqrt(power).sum() + 1e-9)) ** 2, 1e-6)


def _voicing(periodicity: np.ndarray, path: np.ndarray, loudness: np.ndarray) -> np.ndarray:
    """Periodicity along the path, faded out in frames so quiet that it may be hum or echo."""
    along = periodicity[np.arange(len(path)), path]
    return np.clip(along, 0, 1) * loudness / (loudness + _SILENT)


def _peak_offset(periodicity: np.ndarray, path: np.ndarray) -> np.ndarray:
    """How far from the path, in states, a parabola through three neighbours has its top."""
    frames, inner = np.arange(len(path)), np.clip(path, 1, periodicity.shape[1] - 2)
    below, at, above = (periodicity[frames, inner + step] for step in (-1, 0, 1))
    curvature = np.maximum(2 * at - below - above, 1e-6)
    return np.clip((above - below) / (2 * curvature), -1, 1) * (inner == path)


def _interpolate_unvoiced(contour: np.ndarray, voiced: np.ndarray) -> np.ndarray:
    """Straight lines across unvoiced stretches, and level ones before and after all voicing."""
    known = np.flatnonzero(voiced)
    if len(known) == 0:
        return np.full_like(contour, np.median(contour))
    return np.interp(np.arange(len(contour)), known, contour[known])
