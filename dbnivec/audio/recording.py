"""Decoded audio, its scale, and the limits on its size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from dbnivec.audio.disk import Array, as_rows, blocks, collected, mapped, stretch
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
    samples: Array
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
        return self.channel(self.by_loudness()[0] if channel is None else channel, rate)[:]

    def channel(self, number: int, rate: int) -> Array:
        """As `mono`, but a long one stays on disk."""
        if not 0 <= number < self.num_channels:
            raise InputError(
                f"{self.name}: has {self.num_channels} channel(s) and no channel {number}; "
                "channels count from 0"
            )
        samples = mapped(lambda rows: rows[:, number].astype(np.float32), self.samples)
        if rate == self.rate:
            return samples
        import soxr

        check_size(self.name, len(samples) * rate // self.rate, 1, rate)
        resample = soxr.ResampleStream(self.rate, rate, 1).resample_chunk

        def pieces() -> Iterator[np.ndarray]:
            yield from map(resample, blocks(samples))
            yield resample(samples[:0], last=True)

        return collected(pieces(), self.name)

    def channels(self) -> list[Array]:
        return [self.channel(number, self.rate) for number in range(self.num_channels)]

    def by_loudness(self) -> list[int]:
        """The channels' numbers, from the loudest."""
        if self.num_channels == 1:
            return [0]
        return np.argsort([-variance(each) for each in self.channels()], kind="stable").tolist()


def variance(samples: Array) -> float:
    """0 for no samples."""
    total, squares, count = 0.0, 0.0, len(samples) or 1
    for block in (each.astype(np.float64) for each in blocks(samples)):
        total, squares = total + block.sum(), squares + float(block @ block)
    return max(0.0, squares / count - (total / count) ** 2)


def joined(recordings: Iterable[Recording]) -> Recording:
    """One after another, at the highest rate. A mono part goes to every channel."""
    remaining = iter(recordings)
    first, *second = islice(remaining, 2)
    if not second:
        return first
    name, shapes, rate, width = first.name, [], 0, 0

    def values() -> Iterator[np.ndarray]:
        """Many short parts are as long as one long one, so all go to one array."""
        nonlocal rate, width
        seconds = 0.0
        for part in chain([first], second, remaining):
            shapes.append((len(part.samples), part.num_channels, part.rate))
            seconds += part.seconds
            rate, width = max(rate, part.rate), max(width, part.num_channels)
            check_size(name, round(seconds * rate), width, rate)
            yield from (block.astype(np.float32).ravel() for block in blocks(part.samples))

    def alike(flat: Array) -> Iterator[np.ndarray]:
        end = 0
        for length, count, own_rate in shapes:
            start, end = end, end + length * count
            rows = as_rows(stretch(flat, start, end), flat.dtype, (count,))
            part = Recording(name, rows, own_rate)
            for sides in zip(*(blocks(part.channel(n, rate)) for n in range(count)), strict=True):
                filler = sides[0] if count == 1 else np.zeros_like(sides[0])
                yield np.stack([*sides, *[filler] * (width - count)], axis=1)

    samples = collected(alike(collected(values(), name)), name)
    return Recording(name, samples, rate)


def rescaled(samples: Array, name: str) -> Array:
    """Samples on the 16-bit scale. Those that are evidently on it already stay as they are."""
    extremes = [(block.min(initial=0), block.max(initial=0)) for block in blocks(samples)]
    peak = np.abs(extremes, dtype=float).max()
    if not peak <= 2**31:
        raise InputError(f"{name}: holds NaN, infinite or absurd samples; export it again")
    kind, size = samples.dtype.kind, samples.dtype.itemsize
    zero, half_range = 0, FULL_SCALE
    if kind == "f":
        half_range = 1 if peak <= _FLOAT_HEADROOM else FULL_SCALE
    elif size <= 2 or peak > FULL_SCALE:
        half_range = 2 ** (8 * min(size, 4) - 1)
        zero = half_range if kind == "u" else 0
    scale = FULL_SCALE / half_range
    return mapped(lambda rows: (rows.astype(np.float32, copy=False) - zero) * scale, samples)


def check_size(name: str, length: int, channels: int, rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name}: a rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    if length > MAX_HOURS * 3600 * rate or length * channels > MAX_SAMPLES:
        raise InputError(
            f"{name}: is past the limit of {MAX_HOURS} hours and {MAX_SAMPLES:,} samples; "
            "split it into shorter recordings"
        )
