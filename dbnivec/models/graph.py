"""A graph of HMM states with loops and shortcuts, and the exact Viterbi path through it."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

Arcs = dict[int, float]  # the nodes that lead to one, each with the log-probability lost

JUNCTION = -1
START = 0


class Graph:
    """Paths run from the junction START to the node that was added last, which must be one too.

    A state takes one frame or more, and is scored by its column. A junction takes no time, and may
    follow only states and earlier junctions. At most 256 arcs lead to a node.
    """

    def __init__(self) -> None:
        self.columns: list[int] = [JUNCTION]
        self.arcs: list[Arcs] = [{}]

    def junction(self, arcs: Arcs) -> int:
        self.columns.append(JUNCTION)
        self.arcs.append(dict(arcs))
        return len(self.columns) - 1

    def chain(self, columns: Iterable[int], arcs: Arcs) -> Sequence[int]:
        """New states, from left to right. `arcs` lead to the first."""
        first = len(self.columns)
        for node, column in enumerate(columns, first):
            self.columns.append(column)
            self.arcs.append({node: 0.0} | (arcs if node == first else {node - 1: 0.0}))
        return range(first, len(self.columns))

    def best_path(self, scores: np.ndarray) -> np.ndarray:
        """Each frame's node, from frames x columns. It takes a byte for each frame and node."""
        from dbnivec.kernels.viterbi import best_path

        return best_path(np.ascontiguousarray(scores, np.float32), *self._arrays)

    @cached_property
    def _arrays(self) -> tuple[np.ndarray, ...]:
        return (
            np.array(self.columns),
            np.cumsum([0, *map(len, self.arcs)]),
            np.array([source for arcs in self.arcs for source in arcs]),
            np.array([cost for arcs in self.arcs for cost in arcs.values()], float),
        )
