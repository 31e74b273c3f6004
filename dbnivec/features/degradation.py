"""Everyday versions of a clean recording, for training: in a room, in noise, down a line.

All audio is at 16 kHz.
"""

import io
from collections.abc import Sequence

import numpy as np
import soundfile
import soxr
from scipy import signal

from dbnivec.audio import SAMPLE_RATE

IN_A_ROOM, NOISY, TELEPHONE, MUFFLED, CODED = 0.3, 0.65, 0.4, 0.15, 0.3  # shares of the copies
SNR = (5, 25)  # dB
LINE_RATE = 8000
CODECS = (("WAV", "GSM610"), ("WAV", "ULAW"), ("WAV", "IMA_ADPCM"), ("MP3", "MPEG_LAYER_III"))


def degraded(
    samples: np.ndarray, noises: Sequence[np.ndarray], rng: np.random.Generator
) -> np.ndarray:
    """A random copy, as long as `samples` and with the same peak."""
    wave = samples.astype(np.float64)
    if rng.random() < IN_A_ROOM:
        wave = in_a_room(wave, rng.uniform(0.15, 0.7), rng.uniform(0, 12), rng)
    if rng.random() < NOISY:
        wave = with_noise(wave, _some_noise(noises, len(wave), rng), rng.uniform(*SNR))
    rate, band = SAMPLE_RATE, rng.random()
    if band < TELEPHONE:
        wave = band_limited(wave, rng.uniform(150, 400), rng.uniform(3200, 3800))
        wave, rate = soxr.resample(wave, rate, LINE_RATE), LINE_RATE
    elif band < TELEPHONE + MUFFLED:
        wave = band_limited(wave, rng.uniform(50, 200), rng.uniform(4000, 7000))
    wave /= abs(wave).max() or 1
    if rng.random() < CODED:
        wave = coded(wave, rate, *CODECS[rng.integers(len(CODECS))])
    wave = np.resize(soxr.resample(wave, rate, SAMPLE_RATE), len(samples))
    return (wave * abs(samples).max()).astype(np.float32)


def in_a_room(
    wave: np.ndarray, decay_seconds: float, direct_ratio: float, rng: np.random.Generator
) -> np.ndarray:
    """With a synthetic echo that falls 60 dB in `decay_seconds`, `direct_ratio` dB below it."""
    length = int(decay_seconds * SAMPLE_RATE)
    response = rng.normal(size=length) * np.geomspace(1, 1e-3, length)
    response *= 10 ** (-direct_ratio / 20) / np.linalg.norm(response)
    response[0] = 1
    return signal.fftconvolve(wave, response)[: len(wave)]


def with_noise(wave: np.ndarray, noise: np.ndarray, snr: float) -> np.ndarray:
    """`snr` is in dB, over the whole recording."""
    return wave + noise * (wave.std() / (noise.std() or 1) * 10 ** (-snr / 20))


def band_limited(wave: np.ndarray, low: float, high: float) -> np.ndarray:
    sections = signal.butter(4, [low, high], "bandpass", fs=SAMPLE_RATE, output="sos")
    return signal.sosfilt(sections, wave)


def coded(wave: np.ndarray, rate: int, container: str, codec: str) -> np.ndarray:
    """After a codec of libsndfile's. Full scale is 1."""
    file = io.BytesIO()
    soundfile.write(file, 0.9 * wave, rate, codec, format=container)
    return soundfile.read(io.BytesIO(file.getvalue()))[0] / 0.9


def _some_noise(noises: Sequence[np.ndarray], length: int, rng: np.random.Generator) -> np.ndarray:
    """A stretch of one of `noises`, or for a third of the copies hiss, from white to a rumble."""
    if rng.random() < 1 / 3:
        return signal.lfilter([1], [1, -rng.choice([0, 0.7, 0.95])], rng.normal(size=length))
    noise = noises[int(rng.integers(len(noises)))]
    return noise.take(rng.integers(len(noise)) + np.arange(length), mode="wrap")
