"""Training makes many passes, and a pipe can be read only once."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO, Any

import numpy as np

MEMORY_BYTES = 2**30  # what is beyond this waits in a file under $TMPDIR

Block = np.ndarray | tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Spool:
    in_memory: list[Block]
    file: IO[bytes]
    on_disk: list[int]  # how many arrays each block has

    def __iter__(self) -> Iterator[Any]:
        yield from self.in_memory
        self.file.seek(0)
        for count in self.on_disk:
            arrays = tuple(np.load(self.file) for _ in range(count))
            yield arrays if count > 1 else arrays[0]


@contextmanager
def spooled(blocks: Iterable[Block], memory: int = MEMORY_BYTES) -> Iterator[Spool]:
    """`blocks` in a form that can be iterated again and again."""
    with tempfile.TemporaryFile() as file:
        spool = Spool([], file, [])
        for block in blocks:
            arrays = block if isinstance(block, tuple) else (block,)
            memory -= sum(array.nbytes for array in arrays)
            if memory >= 0:
                spool.in_memory.append(block)
            else:
                spool.on_disk.append(len(arrays))
                for array in arrays:
                    np.save(file, array)
        yield spool
