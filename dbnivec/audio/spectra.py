"""Coarse spectra, for judging a recording rather than its speech."""

from collections.abc import Iterator

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.audio.disk import BLOCK, Array

FRAME_SECONDS = 0.064  # frames overlap by half
USUAL_RATES = (8000, 11025, 16000, 22050, 24000)
CLIFF = 10 ** (25 / 10)  # speech does not fade by as much within a few hundred Hz


def power_spectra(samples: Array, rate: int) -> tuple[np.ndarray, Iterator[np.ndarray]]:
    """The bins' frequencies, and blocks of frames x bins. A frame adds up to its mean square."""
    size = round(FRAME_SECONDS * rate)
    shift, window = size // 2, np.hanning(size) * np.sqrt(16 / 3) / size
    step = BLOCK // shift * shift
    starts = range(0, len(samples) - size + 1, step)
    blocks = (
        sliding_window_view(samples[at : at + step + size - 1], size)[::shift] for at in starts
    )
    return np.fft.rfftfreq(size, 1 / rate), (abs(np.fft.rfft(x * window)) ** 2 for x in blocks)


def upsampled_from(samples: Array, rate: int) -> int | None:
    """The lower rate that a cliff in the spectrum gives away, if there is one."""
    if len(samples) < 2 * FRAME_SECONDS * rate:
        return None
    hertz, blocks = power_spectra(samples, rate)
    power = sum((block.sum(axis=0) for block in blocks), np.zeros(len(hertz)))
    for lower in (each for each in USUAL_RATES if each < 0.75 * rate):
        share = hertz / (lower / 2)
        below, above = power[(share > 0.7) & (share < 0.9)], power[(share > 1.1) & (share < 1.3)]
        if np.median(below) > CLIFF * np.median(above):
            return lower
    return None
