"""Synthetic speech for the demo and the tests: harmonics of a pitch contour, shaped by formants."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from dbnivec.audio import SAMPLE_RATE, encode_wav

FORMANTS = {
    "a": (800, 1250, 2600),
    "e": (520, 1500, 2500),
    "i": (290, 2300, 3000),
    "o": (500, 850, 2500),
    "u": (330, 750, 2300),
}
NASAL = (250, 1100, 2200)
HALF_BANDWIDTH = 70  # Hz


def vowel(f0: np.ndarray, formants: Sequence[float], tilt: float = 1.0) -> np.ndarray:
    """One sample, of unit power, for each value of `f0`. Harmonic k falls off as k ** -tilt."""
    harmonics = np.arange(1, int(0.25 * SAMPLE_RATE / f0.max()) + 1)
    detuning = (harmonics[:, None] * f0.mean() - formants) / HALF_BANDWIDTH
    gains = harmonics**-tilt * (0.05 + (1 / np.sqrt(1 + detuning**2)).sum(axis=1))
    phase = (2 * np.pi * np.cumsum(f0) / SAMPLE_RATE % (2 * np.pi)).astype(np.float32)
    samples = np.sin(np.outer(phase, harmonics.astype(np.float32))) @ gains.astype(np.float32)
    fade = np.minimum(1, np.arange(len(f0)) / (0.015 * SAMPLE_RATE))
    return samples / samples.std() * fade * fade[::-1]


def nasal(length: int, f0: float) -> np.ndarray:
    return 0.4 * vowel(np.full(length, f0), NASAL, tilt=2.0)


def fricative(length: int, centre: float, rng: np.random.Generator) -> np.ndarray:
    """A band of noise around `centre` Hz."""
    band = np.exp(-(((np.fft.rfftfreq(length, 1 / SAMPLE_RATE) - centre) / 900) ** 2))
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=length)) * band, length)
    return 0.25 * noise / noise.std()


def write_corpus(folder: Path, files: Iterable[tuple[str, np.ndarray | str]]) -> Path:
    """Named samples as WAV files and named texts, unless `folder` is there. It appears whole."""
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".") as scratch:
            partial = Path(scratch, folder.name)
            partial.mkdir()
            for name, content in files:
                if isinstance(content, str):
                    (partial / name).write_text(content, "utf-8")
                else:
                    (partial / name).write_bytes(encode_wav(content, SAMPLE_RATE))
            partial.rename(folder)
    return folder
