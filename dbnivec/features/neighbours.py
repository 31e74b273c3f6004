"""What lies beside each frame in a sequence: runs of like ones, and running minima."""

import numpy as np


def runs(flags: np.ndarray) -> np.ndarray:
    """A row for each run of true ones: its first place, and the one after its last."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def least_beside(values: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """The least of each value and the `reach` before it; and of it and the `reach` after it."""
    least = np.concatenate([values[:1].repeat(reach), values, values[-1:].repeat(reach)])
    covered = 0
    while step := min(covered + 1, reach - covered):  # the stretch doubles with each pass
        least, covered = np.minimum(least[step:], least[:-step]), covered + step
    return least[: len(values)], least[reach:]
