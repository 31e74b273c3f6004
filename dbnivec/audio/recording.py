"""Decoded audio, its scale, and the limits on its size."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from dbnivec.errors import InputError

SAMPLE_RATE = 16000
FULL_SCALE = 32768
MAX_HOURS = 12
MAX_SAMPLES = 2**30  # over all channels
MIN_RATE, MAX_RATE = 2000, 768000

_FLOAT_HEADROOM = 16  # floats that peak above this cannot have been meant to lie in [-1, 1]


@dataclass(frozen=True)
class Recording:
    """Decoded audio: samples x channels on the 16-bit scale, at its own rate."""

    name: str
    samples: np.ndarray
    rate: int

    @classmethod
    def from_array(cls, samples: ArrayLike, rate: int) -> Self:
        name, array = "audio array", np.asarray(samples)
        if array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
            raise InputError(
                f"{name}: expected numbers along 1 or 2 axes, found {array.dtype} {array.shape}"
            )
        if array.ndim == 1 or not array.size:
            array = array.reshape(-1, 1)
        elif len(array) < array.shape[1]:
            array = array.T
        check_size(name, len(array), array.shape[1], rate)
        return cls(name, rescaled(array, name), rate)

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    @property
    def num_channels(self) -> int:
        return self.samples.shape[1]

    def mono(self, rate: int = SAMPLE_RATE, channel: int | None = None) -> np.ndarray:
        """One channel at `rate`: by default the loudest, which suits speech on one side only."""
        if channel is None:
            channel = self.loudest
        if not 0 <= channel < self.num_channels:
            raise InputError(
                f"{self.name}: has {self.num_channels} channel(s) and no channel {channel}; "
                "channels count from 0"
            )
        samples = self.samples[:, channel].astype(np.float32)
        if rate == self.rate:
            return samples
        import soxr

        check_size(self.name, len(samples) * rate // self.rate, 1, rate)
        return soxr.resample(samples, self.rate, rate)

    @property
    def loudest(self) -> int:
        if self.num_channels == 1 or not len(self.samples):
            return 0
        return int(np.argmax([each.var() for each in self.samples.T]))


def joined(recordings: Iterable[Recording]) -> Recording:
    """One after another, at the highest rate. A mono part goes to every channel."""
    parts, seconds, rate, width = [], 0.0, 0, 0
    for part in recordings:
        parts.append(part)
        seconds += part.seconds
        rate, width = max(rate, part.rate), max(width, part.num_channels)
        check_size(part.name, round(seconds * rate), width, rate)
    if len(parts) == 1:
        return parts[0]
    blocks = []
    for part in parts:
        channels = [part.mono(rate, channel) for channel in range(part.num_channels)]
        filler = channels[0] if len(channels) == 1 else np.zeros_like(channels[0])
        blocks.append(np.stack(channels + [filler] * (width - len(channels)), axis=1))
    return Recording(parts[0].name, np.concatenate(blocks), rate)


def rescaled(samples: np.ndarray, name: str) -> np.ndarray:
    """Samples on the 16-bit scale. Those that are evidently on it already stay as they are."""
    peak = max(-float(samples.min(initial=0)), float(samples.max(initial=0)))
    if not peak <= 2**31:
        raise InputError(f"{name}: holds NaN, infinite or absurd samples; export it again")
    floats = samples.astype(np.float32, copy=False)
    if samples.dtype.kind == "f":
        return floats * FULL_SCALE if peak <= _FLOAT_HEADROOM else floats
    if samples.dtype.itemsize > 2 and peak <= FULL_SCALE:
        return floats
    half_range = 2 ** (8 * min(samples.dtype.itemsize, 4) - 1)
    zero = half_range if samples.dtype.kind == "u" else 0
    return (floats - zero) * (FULL_SCALE / half_range)


def check_size(name: str, length: int, channels: int, rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name}: a rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    if length > MAX_HOURS * 3600 * rate or length * channels > MAX_SAMPLES:
        raise InputError(
            f"{name}: is past the limit of {MAX_HOURS} hours and {MAX_SAMPLES:,} samples; "
            "split it into shorter recordings"
        )
