"""Arrays that are too long for memory: the bytes of a large file, and the samples of a long one.

What takes an `Array` reads it by slices, and so needs no more memory for hours than for minutes.
A short one is a plain numpy array. `array[:]` makes either into that.
"""

import io
import math
import os
import re
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import IO, Any, BinaryIO

import numpy as np
import xxhash

from dbnivec.audio.refusals import cut_short
from dbnivec.errors import InputError

IN_MEMORY = 2**24  # bytes; a larger array stays on disk
BLOCK = 2**17  # rows that are handled at a time
_LONGEST_MATCH = 2**14  # bytes

Reader = Callable[[int, int], np.ndarray]  # from a first row and the row after the last


class DiskArray:
    """A slice of its rows is a numpy array, which is read when it is asked for."""

    def __init__(self, length: int, read: Reader) -> None:
        empty = read(0, 0)
        self.shape, self.dtype, self._read = (length, *empty.shape[1:]), empty.dtype, read

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice) -> np.ndarray:
        start, stop, step = rows.indices(len(self))
        found = np.empty((max(0, stop - start), *self.shape[1:]), self.dtype)
        for at in range(0, len(found), BLOCK):
            found[at : at + BLOCK] = self._read(start + at, min(start + at + BLOCK, stop))
        return found[::step]


Array = np.ndarray | DiskArray


def blocks(array: Array, size: int = BLOCK) -> Iterator[np.ndarray]:
    """At least one, so that an empty array keeps its type and width."""
    return (array[at : at + size] for at in range(0, len(array) or 1, size))


def content_digest(array: Array) -> str:
    """Tells a waveform again, wherever it turns up."""
    state = xxhash.xxh3_64()
    for block in blocks(array):
        state.update(block.tobytes())
    return state.hexdigest()


def derived(source: Array, length: int, read: Reader) -> Array:
    """The rows that `read` makes of `source`: at once if that is in memory, or else on demand."""
    return read(0, length) if isinstance(source, np.ndarray) else DiskArray(length, read)


def mapped(convert: Callable[[np.ndarray], np.ndarray], array: Array) -> Array:
    """`convert(array)`, for a function that treats each row by itself."""
    return derived(array, len(array), lambda a, b: convert(array[a:b]))


def stretch(array: Array, start: int, stop: int) -> Array:
    """`array[start:stop]`, without reading it."""
    length = max(0, min(stop, len(array)) - start)
    return derived(array, length, lambda a, b: array[start + a : start + b])


def as_rows(flat: Array, dtype: np.dtype, shape: tuple[int, ...]) -> Array:
    """The bytes of `flat`, as whole rows of this type and shape."""
    size = dtype.itemsize * math.prod(shape) // flat.dtype.itemsize
    return derived(
        flat,
        len(flat) // size,
        lambda a, b: flat[a * size : b * size].view(dtype).reshape(-1, *shape),
    )


def collected(pieces: Iterable[np.ndarray], name: str) -> Array:
    """One or more pieces, end to end. Past IN_MEMORY bytes they go to a temporary file."""
    remaining, held, size = iter(pieces), [], 0
    for piece in remaining:
        held.append(piece)
        if (size := size + piece.nbytes) > IN_MEMORY:
            return as_rows(_spilled(chain(held, remaining), name), piece.dtype, piece.shape[1:])
    return held[0] if len(held) == 1 else np.concatenate(held)


def _spilled(pieces: Iterable[np.ndarray], name: str) -> DiskArray:
    with tempfile.TemporaryFile(buffering=0) as file:
        for piece in pieces:
            try:
                piece.tofile(file)
            except OSError:
                raise InputError(
                    f"{name}: {tempfile.gettempdir()} has no room for its samples; "
                    "set TMPDIR to a folder on a larger disk"
                ) from None
        return file_bytes(file, name)


def file_bytes(file: IO[bytes], name: str) -> DiskArray:
    """They can be read after `file` is closed, or deleted."""
    descriptor = os.dup(file.fileno())
    size = os.fstat(descriptor).st_size

    def read(start: int, stop: int) -> np.ndarray:
        data = os.pread(descriptor, stop - start, start)
        if len(data) < stop - start:
            raise cut_short(name, os.fstat(descriptor).st_size, size, "bytes")
        return np.frombuffer(data, np.uint8)

    weakref.finalize(read, os.close, descriptor)
    return DiskArray(size, read)


def matches(pattern: re.Pattern[bytes], data: Array, start: int = 0) -> Iterator[int]:
    """Where `pattern.finditer` would find each match."""
    while start < len(data):
        searched = BLOCK
        for found in pattern.finditer(data[start : start + BLOCK + _LONGEST_MATCH].data):
            if found.start() < BLOCK:
                yield start + found.start()
                searched = max(searched, found.end())
        start += searched


def as_file(data: Array) -> BinaryIO:
    """For a decoder."""
    if isinstance(data, np.ndarray):
        return io.BytesIO(data.data)
    return io.BufferedReader(_RawFile(data), BLOCK)


class _RawFile(io.RawIOBase):
    def __init__(self, data: DiskArray) -> None:
        self._data, self._at = data, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._at = max(0, offset + (0, self._at, len(self._data))[whence])
        return self._at

    def readinto(self, buffer: Any) -> int:
        found = self._data[self._at : self._at + len(buffer)]
        buffer[: len(found)] = found.data
        self._at += len(found)
        return len(found)
