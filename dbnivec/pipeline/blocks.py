"""Training data in blocks of bounded size, so that memory does not grow with the corpus."""

import random
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")

BLOCK_BYTES = 600_000_000  # seven hours of 39 features with 16 posteriors and a label a frame
MEMORY_BYTES = 2**30

Arrays = Sequence[np.ndarray]


class Spool(Generic[T]):
    """Yields `make(*arrays)` for each block, as often as training asks, having read them once.

    What is beyond MEMORY_BYTES waits in a temporary file.
    """

    def __init__(self, blocks: Iterable[Arrays], make: Callable[..., T]) -> None:
        self._make, self._file = make, tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._in_memory: list[Arrays] = []
        self._on_disk: list[tuple[int, int]] = []  # where a block starts, and its count of arrays
        size = 0
        for arrays in blocks:
            size += sum(array.nbytes for array in arrays)
            if size <= MEMORY_BYTES:
                self._in_memory.append(arrays)
                continue
            self._on_disk.append((self._file.tell(), len(arrays)))
            for array in arrays:
                np.save(self._file, array)

    def __iter__(self) -> Iterator[T]:
        for arrays in self._in_memory:
            yield self._make(*arrays)
        for start, count in self._on_disk:
            self._file.seek(start)
            yield self._make(*(np.load(self._file) for _ in range(count)))


def gathered(keys: Iterable[str], read: Callable[[str], Arrays]) -> Iterator[Arrays]:
    """Blocks whose arrays join the rows that `read(key)` gave for many keys.

    Keys are shuffled, the same way every time, so that each block holds all speakers.
    """
    order, pieces, size = sorted(keys), [], 0
    random.Random(0).shuffle(order)
    for key in order:
        pieces.append(read(key))
        size += sum(array.nbytes for array in pieces[-1])
        if size >= BLOCK_BYTES or key == order[-1]:
            block = [np.concatenate(arrays) for arrays in zip(*pieces, strict=True)]
            pieces, size = [], 0
            yield block


def matrix_blocks(keys: Iterable[str], read: Callable[[str], np.ndarray]) -> Spool[np.ndarray]:
    return Spool(gathered(keys, lambda key: [read(key)]), np.asarray)
