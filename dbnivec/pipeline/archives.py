"""What steps leave for later ones besides models: whole tables, and training curves."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.kaldi.tables import TableWriter, read_vectors


def write_table(scp: Path, entries: Iterable[tuple[str, np.ndarray]]) -> None:
    """Writes `scp` and the archive beside it."""
    with TableWriter(scp.with_suffix(".ark")) as writer:
        for key, array in entries:
            writer.write(key, array)


def stack_vectors(scps: Sequence[Path], keys: Sequence[str]) -> np.ndarray:
    """keys x dimensions, from tables of vectors."""
    found = {key: vector for scp in scps for key, vector in read_vectors(scp)}
    for key in keys:
        if key not in found:
            raise InputError(f"{scps[0]}: has no vector for {key}; write the table again")
        if len(found[key]) != len(found[keys[0]]):
            raise InputError(f"{scps[0]}: {key} and {keys[0]} differ in length; write them alike")
    return np.array([found[key] for key in keys], np.float32)


def with_history(model: Path) -> list[Path]:
    """A model's file, and the one beside it that holds its training curves."""
    return [model, model.with_name(f"{model.name}.json")]


def write_history(model: Path, history: object) -> None:
    write_json(with_history(model)[1], history)


def read_history(model: Path) -> Any:
    """Empty for a model that the user put in place."""
    path = with_history(model)[1]
    return read_json(path) if path.exists() else {}
