"""The power spectra of sixteen real frames at once, rounded as Kaldi rounds them.

In a band 80 dB below its frame's peak, a float32 FFT's rounding moves the cepstra by more than
1e-3. An exact FFT would differ from Kaldi by that much, so this is the same algorithm: split radix
(Sorensen, Heideman and Burrus, 1986) with three-multiplication rotations, on N/2 complex points
whose real and imaginary parts are the even and odd samples. Rows 2n and 2n + 1 hold point n.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from dbnivec.kernels.simd import exact_kernel, load, store

ROOT_HALF = 0.5**0.5


@cache
def plan(size: int) -> tuple[np.ndarray, ...]:
    """The tables for `size` real samples, a power of two from 4.

    blocks: the first point and the size of each transform in the recursion
    turns: row k has the three factors of a rotation by -k / points of a circle
    places: where frequency k ends up, which is its bits reversed
    roots: row k has the cosine and sine of -k / size of a circle
    """
    points = size // 2
    cos, sin = _cos_sin(2 * np.pi * np.arange(points) / points)
    places = np.arange(points).reshape([2] * (points.bit_length() - 1)).T.ravel()
    turns = np.column_stack([cos, sin - cos, -(sin + cos)])
    return np.array(list(_blocks(0, points))), turns, places, _roots(points)


def _blocks(start: int, size: int) -> Iterator[tuple[int, int]]:
    if size > 1:
        yield start, size
        yield from _blocks(start, size // 2)
        yield from _blocks(start + size // 2, size // 4)
        yield from _blocks(start + 3 * size // 4, size // 4)


def _roots(points: int) -> np.ndarray:
    """Each root is the last one times the first, in float32; the second half mirrors them."""
    (cos,), (sin,) = _cos_sin(np.array([-np.pi / points]))
    roots = np.tile(np.array([1, 0], np.float32), (points, 1))
    for k in range(1, points // 2 + 1):
        re, im = roots[k - 1]
        re, im = re * cos - im * sin, re * sin + im * cos
        roots[points - k], roots[k] = (-re, im), (re, im)
    return roots


@exact_kernel
def _cos_sin(angles: Any) -> Any:
    """Compiled, so as to call the C library as Kaldi does: numpy's last bit can differ."""
    values = np.empty((2, len(angles)), np.float32)
    for k in range(len(angles)):
        values[0, k], values[1, k] = np.cos(np.float32(angles[k])), np.sin(np.float32(angles[k]))
    return values


@exact_kernel
def power_spectrum(z: Any, tables: Any, power: Any) -> None:
    """|X_k|^2 below Nyquist. X = E + root * O, from the even and the odd samples' spectra."""
    blocks, turns, places, roots = tables
    for block in range(len(blocks)):
        _split(z, blocks[block, 0], blocks[block, 1], turns)
    for k in range(len(places)):
        a_re, a_im = _get(z, places[k])
        b_re, b_im = _get(z, places[-k])
        odd_re, odd_im, cos, sin = a_im + b_im, b_re - a_re, roots[k, 0], roots[k, 1]
        re = (a_re + b_re) + (odd_re * cos - odd_im * sin)
        im = (a_im - b_im) + (odd_im * cos + odd_re * sin)
        store(power, k, 0.25 * (re * re + im * im))


@exact_kernel
def _split(z: Any, start: int, size: int, turns: Any) -> None:
    """Reduce a transform to one of half its size and two of a quarter, in place."""
    if size == 2:
        _put(z, start + 1, _butterfly(z, start, start + 1))
        return
    quarter, stride = size // 4, len(turns) // size
    for n in range(quarter):
        at = start + n
        a_re, a_im = _butterfly(z, at, at + 2 * quarter)
        b_re, b_im = _butterfly(z, at + quarter, at + 3 * quarter)
        c, d = (a_re + b_im, a_im - b_re), (a_re - b_im, a_im + b_re)
        if 8 * n == size:
            c = ROOT_HALF * (c[0] + c[1]), ROOT_HALF * (c[1] - c[0])
            d = ROOT_HALF * (d[1] - d[0]), -ROOT_HALF * (d[0] + d[1])
        elif n:
            c, d = _rotated(c, turns, n * stride), _rotated(d, turns, 3 * n * stride)
        _put(z, at + 2 * quarter, c)
        _put(z, at + 3 * quarter, d)


@exact_kernel
def _butterfly(z: Any, first: int, second: int) -> Any:
    """Put the two points' sum in the first one's place, and return their difference."""
    a, b = _get(z, first), _get(z, second)
    _put(z, first, (a[0] + b[0], a[1] + b[1]))
    return a[0] - b[0], a[1] - b[1]


@exact_kernel
def _rotated(point: Any, turns: Any, k: int) -> Any:
    re, im = point
    shared = turns[k, 0] * (re + im)
    return turns[k, 1] * im + shared, turns[k, 2] * re + shared


@exact_kernel
def _get(z: Any, n: int) -> Any:
    return load(z, 2 * n), load(z, 2 * n + 1)


@exact_kernel
def _put(z: Any, n: int, point: Any) -> None:
    store(z, 2 * n, point[0])
    store(z, 2 * n + 1, point[1])
