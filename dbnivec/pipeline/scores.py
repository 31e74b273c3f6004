"""A system's class scores: a table with a vector for each item, and the classes in its sidecar."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.pipeline.archives import read_sidecar, read_vector_table, write_sidecar, write_table


def write_scores(
    scp: Path, keys: Iterable[str], scores: Iterable[np.ndarray], classes: Iterable[object] = ()
) -> None:
    """`scores` are probabilities, items x `classes`. Unnamed, they are the corpus's, sorted."""
    write_table(scp, ((key, np.float32(row)) for key, row in zip(keys, scores, strict=True)))  # type: ignore[misc]
    write_sidecar(scp, classes=[str(name) for name in classes])


def scored_classes(scps: Iterable[Path]) -> set[str]:
    return {name for scp in scps for name in read_sidecar(scp).get("classes", [])}


def read_scores(scp: Path, classes: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The ids, and items x `classes`. A class that the system does not know has the score 0."""
    keys, scores = read_vector_table(scp)
    own = read_sidecar(scp).get("classes") or classes
    if not keys:
        return keys, np.zeros((0, len(classes)), np.float32)
    if scores.shape[1] != len(own):
        raise InputError(
            f"{scp}: expected scores for {', '.join(own)}, found {scores.shape[1]} for each item; "
            "name their classes, as dbnivec.pipeline.scores.write_scores does"
        )
    widened = np.zeros((len(keys), len(classes)), np.float32)
    widened[:, [classes.index(name) for name in own]] = scores
    return keys, widened
