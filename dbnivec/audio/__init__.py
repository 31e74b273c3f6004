"""Audio as people have it, turned into mono float32 samples on Kaldi's 16-bit scale."""

from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dbnivec.audio.decoding import decode, read
from dbnivec.audio.folders import SUFFIXES, find_audio
from dbnivec.audio.recording import FULL_SCALE, SAMPLE_RATE, Recording
from dbnivec.audio.wav import encode_wav

__all__ = [
    "FULL_SCALE",
    "SAMPLE_RATE",
    "SUFFIXES",
    "Recording",
    "at_16_khz",
    "decode",
    "encode_wav",
    "find_audio",
    "from_array",
    "load",
    "read",
]


def load(path: Path | str, rate: int = SAMPLE_RATE, channel: int | None = None) -> np.ndarray:
    """The samples of an audio file."""
    return read(Path(path)).mono(rate, channel)


def from_array(
    samples: ArrayLike, source_rate: int, rate: int = SAMPLE_RATE, channel: int | None = None
) -> np.ndarray:
    """As `load`, from integers or floats in memory. Of two axes, the shorter is the channels."""
    return Recording.from_array(samples, source_rate).mono(rate, channel)


def at_16_khz(samples: np.ndarray, rate: float) -> np.ndarray:
    """As the systems beyond the papers take their audio. Both are on the 16-bit scale."""
    return samples if rate == SAMPLE_RATE else from_array(samples / FULL_SCALE, int(rate))
