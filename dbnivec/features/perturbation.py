"""Random variants of voice frames for training: another pace, another speaker, another room."""

import numpy as np

from dbnivec.features.voice import BANDS, DCT, OCTAVES, VOICING

SPEED, WARP = 0.1, 0.04  # the range of the log speed; the deviation of the log frequency factor
DENOISED, NOISY, NARROWBAND = 0.7, 0.5, 0.1  # shares of the utterances
ECHO_FRAMES = 5

_BAND = np.arange(BANDS, dtype=np.float32)
_COLOURS = DCT[:, :8].T  # smooth shapes of a noise's log spectrum
_BANDS_PER_LOG_HERTZ = 20 * (1 - np.exp(-(_BAND + 2.7) / 20))  # the slope of the mel scale
_FFT_BINS = np.geomspace(1.2, 10, BANDS)  # a band that sums few of them fluctuates more in noise


def random_speeds(count: int, rng: np.random.Generator) -> np.ndarray:
    return np.exp(rng.uniform(-SPEED, SPEED, count))


def excerpt(frames: np.ndarray, speed: float, length: int, rng: np.random.Generator) -> np.ndarray:
    """`length` frames of one utterance, from a random start and at `speed` times its pace."""
    start = rng.random() * max(0, len(frames) - speed * length)
    return frames.take((start + speed * np.arange(length)).astype(int), axis=0, mode="wrap")


def perturbed(batch: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """utterances x frames x columns, each from a slightly larger or smaller speaker elsewhere."""
    power = np.ascontiguousarray(batch[..., :BANDS])
    shifts = rng.normal(0, WARP, (len(batch), 1, 1)).astype(np.float32)
    power = _with_other_noise(power, rng) @ (frequency_warps(shifts) * _low_passes(len(batch), rng))
    octaves = batch[..., OCTAVES, None] + shifts / np.float32(np.log(2))
    return np.concatenate([power, batch[..., VOICING, None], octaves], axis=-1)


def masked(spectra: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """SpecAugment on utterances x frames x bands: zeros in a run of bands and a run of frames."""
    count, frames, bands = spectra.shape

    def kept(size: int) -> np.ndarray:
        starts, widths = rng.integers(0, size, (count, 1)), rng.integers(0, size // 4, (count, 1))
        return ((np.arange(size) - starts) % size >= widths).astype(np.float32)

    return spectra * kept(frames)[:, :, None] * kept(bands)[:, None]


def frequency_warps(shifts: np.ndarray) -> np.ndarray:
    """utterances x bands x bands: matrices that multiply all frequencies by exp(shift)."""
    sources = np.clip(_BAND - shifts * _BANDS_PER_LOG_HERTZ, 0, BANDS - 1)
    return np.maximum(0, 1 - abs(_BAND[:, None] - sources))


def _low_passes(count: int, rng: np.random.Generator) -> np.ndarray:
    """Gains that cut some utterances off, as low as at a telephone's 3.4 kHz."""
    lost = _for_some(NARROWBAND, rng.uniform(1, 14, count), rng)
    return 10 ** (-2 * np.clip(_BAND + lost - BANDS, 0, 3))


def _with_other_noise(power: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Some utterances lose their noise and echo, and some gain noise.

    In a corpus recorded at one gain, the noise would otherwise reveal how loud the speech was.
    """
    count = len(power)
    noise = (power[:, :-2] + power[:, 1:-1] + power[:, 2:]).min(1, keepdims=True) / 3
    cleaning = _for_some(DENOISED, np.ones(count), rng)
    unwanted = np.roll(power, ECHO_FRAMES, axis=1) * (
        cleaning * _per_utterance(rng.uniform(0, 0.3, count))
    )
    unwanted += noise * cleaning * _per_utterance(rng.uniform(2, 12, count))
    power = power * np.square(power / (power + unwanted))

    coloured = np.exp(rng.normal(0, 4, (count, 1, len(_COLOURS))) @ _COLOURS).astype(np.float32)
    colour = np.where(_for_some(0.5, np.ones(count), rng), noise, coloured)
    level = _for_some(NOISY, 10 ** rng.uniform(-3.5, -1, count), rng)
    fluctuation = rng.gamma(_FFT_BINS, 1 / _FFT_BINS, power.shape[1:]).astype(np.float32)
    return power + level * colour / colour.mean(2, keepdims=True) * fluctuation


def _for_some(share: float, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """`values` for a random share of the utterances, and 0 for the others."""
    return _per_utterance(values * (rng.random(len(values)) < share))


def _per_utterance(values: np.ndarray) -> np.ndarray:
    """One number for each utterance, shaped to broadcast over its frames and bands."""
    return values.astype(np.float32)[:, None, None]
