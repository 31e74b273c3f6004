"""From samples to mel energies in one pass, sixteen frames at a time, all within the L1 cache."""

from typing import Any

import numpy as np

from dbnivec.kernels.fft import plan, power_spectrum
from dbnivec.kernels.simd import (
    LANES,
    broadcast,
    exact_kernel,
    load,
    store,
    sum_rows,
    transpose,
    zero_lanes,
)


def mel_energies(
    samples: np.ndarray,
    count: int,
    shift: int,
    remove_dc: bool,
    preemphasis: float,
    window: np.ndarray,
    filters: np.ndarray,
) -> np.ndarray:
    """(bins + 2) x frames: the mel energies, then the raw energy, then the windowed energy."""
    bins, half = filters.shape
    energies = np.empty((bins + 2, max(count, LANES)), np.float32)
    needed = (energies.shape[1] - 1) * shift + max(len(window), LANES)
    if len(samples) < needed:
        samples = np.pad(samples, (0, needed - len(samples)))
    scratch = zero_lanes(2, max(2 * half, LANES))
    _all_frames(
        samples, shift, remove_dc, preemphasis, window, filters, plan(2 * half), *scratch, energies
    )
    return energies[:, :count]


@exact_kernel
def _all_frames(
    samples: Any, shift: int, remove_dc: bool, preemphasis: float, window: Any, filters: Any,
    tables: Any, frame: Any, spectrum: Any, energies: Any,
) -> None:  # fmt: skip
    bins, count, size = len(filters), energies.shape[1], len(window)
    bands = _bands(filters)
    for group in range(0, count, LANES):
        first = min(group, count - LANES)  # a last, short step overlaps the one before it
        for block in range(0, size, LANES):
            n = max(0, min(block, size - LANES))
            transpose(samples[first * shift + n :], shift, frame[n:])
        mean = sum_rows(frame[:size]) / size if remove_dc else broadcast(0)
        raw, windowed = _taper(frame, mean, preemphasis, window, spectrum)
        store(energies[bins, first:], 0, raw)
        store(energies[bins + 1, first:], 0, windowed)
        power_spectrum(spectrum, tables, frame)
        for band in range(bins):
            energy = broadcast(0)
            for k in range(*bands[band]):
                energy += filters[band, k] * load(frame, k)
            store(energies[band, first:], 0, energy)


@exact_kernel
def _bands(filters: Any) -> list[tuple[int, int]]:
    """Each triangle's range of FFT bins."""
    bands, low = [], 0
    for weights in filters:
        while weights[low] == 0:
            low += 1
        high = low
        while high < len(weights) and weights[high] > 0:
            high += 1
        bands.append((low, high))
    return bands


@exact_kernel
def _taper(frame: Any, mean: Any, preemphasis: float, window: Any, out: Any) -> Any:
    """Pre-emphasise, window and pad with zeros. Returns the energy before and after."""
    raw = windowed = broadcast(0)
    previous = load(frame, 0) - mean
    for n in range(len(window)):
        sample = load(frame, n) - mean
        tapered = (sample - preemphasis * previous) * window[n]
        store(out, n, tapered)
        raw += sample * sample
        windowed += tapered * tapered
        previous = sample
    for n in range(len(window), len(out)):
        store(out, n, 0)
    return raw, windowed
