"""Training data in blocks of bounded size, so that memory does not grow with the corpus."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

import numpy as np

T = TypeVar("T")

BLOCK_BYTES = 600_000_000  # seven hours of 39 features with 16 posteriors and a label a frame


class Blocks(Generic[T]):
    """A re-iterable of `make(*arrays)`, each array the rows that `read(key)` gave for many keys.

    Data that fit one block are read once and kept. Keys are shuffled, the same way every time,
    so that each block holds all speakers.
    """

    def __init__(
        self,
        keys: Iterable[str],
        read: Callable[[str], Sequence[np.ndarray]],
        make: Callable[..., T],
    ) -> None:
        self._keys, self._read, self._make = sorted(keys), read, make
        random.Random(0).shuffle(self._keys)
        self._whole: list[T] = []

    def __iter__(self) -> Iterator[T]:
        return iter(self._whole) if self._whole else self._stream()

    def _stream(self) -> Iterator[T]:
        pieces, size = [], 0
        for number, key in enumerate(self._keys, 1):
            pieces.append(self._read(key))
            size += sum(array.nbytes for array in pieces[-1])
            if size >= BLOCK_BYTES or number == len(self._keys):
                block = self._make(*map(np.concatenate, zip(*pieces, strict=True)))
                if len(pieces) == len(self._keys):
                    self._whole = [block]
                pieces, size = [], 0
                yield block


def matrix_blocks(keys: Iterable[str], read: Callable[[str], np.ndarray]) -> Blocks[np.ndarray]:
    return Blocks(keys, lambda key: [read(key)], np.asarray)
