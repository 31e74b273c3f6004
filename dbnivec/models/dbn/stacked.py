"""The examples of many networks, kept on one device, and minibatches for all of them at once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np
from xxhash import xxh3_128_digest

from dbnivec.models.device import Array, Device
from dbnivec.models.layers import shuffled_batches

Batch = tuple[Array, Array, Array]  # inputs, classes and posteriors


class ResidentExamples:
    """Iterates over Batches, networks x examples x ..., each network's as it would get them alone.

    A network with fewer steps than the others gets its first example until they have finished.
    """

    def __init__(
        self,
        examples: Sequence[Iterable[Batch]],
        seeds: Sequence[int],
        epochs: int,
        batch_size: int,
        on: Device,
    ):
        columns = [_Column(on) for _ in range(3)]
        orders = []  # variants of a fold have the same seed and block sizes, so the same order
        for network, seed in zip(examples, seeds, strict=True):
            blocks = list(network)
            for column, pieces in zip(columns, zip(*blocks, strict=True), strict=True):
                column.append(np.concatenate(pieces))
            orders.append((seed, tuple(len(inputs) for inputs, _, _ in blocks)))
        self._columns = [column.joined() for column in columns]
        self.num_components = self._columns[2][0].shape[1]

        distinct = list(dict.fromkeys(orders))
        schedules = [_schedule(seed, sizes, epochs, batch_size) for seed, sizes in distinct]
        longest = max(map(len, schedules))
        padded = [np.pad(each, ((0, longest - len(each)), (0, 0))) for each in schedules]
        which = [distinct.index(order) for order in orders]
        self._schedules, self._which = on.put(np.stack(padded, axis=1)), on.put(np.array(which))
        self.steps = [len(schedules[each]) for each in which]

    def __iter__(self) -> Iterator[Batch]:
        for step in range(len(self._schedules)):
            rows = self._schedules[step][self._which]
            inputs, classes, posteriors = (values[rows + at] for values, at in self._columns)
            yield inputs, classes, posteriors


class _Column:
    """One array a network, end to end. Equal ones, such as a fold's inputs, are stored once."""

    def __init__(self, on: Device):
        self._on = on
        self._pieces: list[Array] = []
        self._known: dict[bytes, int] = {}
        self._starts: list[int] = []

    def append(self, array: np.ndarray) -> None:
        digest = xxh3_128_digest(array.ravel().data)
        if digest not in self._known:
            self._known[digest] = sum(map(len, self._pieces))
            self._pieces.append(self._on.put(array))
        self._starts.append(self._known[digest])

    def joined(self) -> tuple[Array, Array]:
        """All rows, and the first row of each network: networks x 1."""
        pieces, self._pieces = self._pieces, []
        return self._on.xp.concatenate(pieces), self._on.put(np.array(self._starts)[:, None])


def _schedule(seed: int, sizes: tuple[int, ...], epochs: int, batch_size: int) -> np.ndarray:
    """steps x batch_size row numbers, shuffled within each block."""
    rng = np.random.default_rng(seed)
    batches = [
        (start + shuffled_batches(rng, size, batch_size)).astype(np.int32)
        for _ in range(epochs)
        for start, size in zip(accumulate((0, *sizes[:-1])), sizes, strict=True)
    ]
    return np.concatenate(batches)
