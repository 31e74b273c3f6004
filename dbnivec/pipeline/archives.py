"""What steps leave for each other besides models: whole tables, and a sidecar beside any file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.kaldi.tables import MatrixTable, TableWriter, read_matrices, read_vectors


def feats_scp(path: Path) -> Path:
    """A data dir stands for its features."""
    return path / "feats.scp" if path.is_dir() else path


class Table(MatrixTable):
    """The entries of an scp file, in the order of their ids."""

    def __init__(self, scp: Path, **options: Any) -> None:
        self.scp = feats_scp(scp)
        super().__init__(self.scp, **options)

    def __iter__(self) -> Iterator[str]:
        return iter(sorted(super().__iter__()))

    def __getitem__(self, key: str) -> np.ndarray:
        if key not in self:
            raise InputError(f"{self.scp}: lacks {key}; make it from the same data as the others")
        return super().__getitem__(key)


def read_frames(scp: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Each utterance's features in one pass, which is quicker than through a Table."""
    return ((key, frames) for key, frames in read_matrices(feats_scp(scp)) if len(frames))


def table_writer(scp: Path) -> TableWriter:
    """Writes `scp` and the archive beside it."""
    if scp.suffix != ".scp":
        raise InputError(f"{scp}: name the table like x.scp; x.ark is written beside it")
    return TableWriter(scp.with_suffix(".ark"))


def write_table(scp: Path, entries: Iterable[tuple[str, np.ndarray]]) -> None:
    with table_writer(scp) as writer:
        for key, array in entries:
            writer.write(key, array)


def read_vector_table(scp: Path, keys: Sequence[str] | None = None) -> tuple[list[str], np.ndarray]:
    """The ids in order, or `keys`, and their vectors as the rows of one matrix."""
    return stacked(scp, dict(read_vectors(scp)), keys)


def stacked(
    scp: Path, found: Mapping[str, np.ndarray], keys: Sequence[str] | None
) -> tuple[list[str], np.ndarray]:
    keys = sorted(found) if keys is None else list(keys)
    for key in keys:
        if key not in found:
            raise InputError(f"{scp}: has no vector for {key}; write the table again")
        if len(found[key]) != len(found[keys[0]]):
            raise InputError(f"{scp}: {key} and {keys[0]} differ in length; write them alike")
        if not np.isfinite(found[key]).all():
            raise InputError(f"{scp}: {key} holds NaN or infinity; compute it again")
    return keys, np.array([found[key] for key in keys], np.float32)


def sidecar(path: Path) -> Path:
    """NAME.json holds what else is known of the file NAME, such as a model's training curves."""
    return path.with_name(f"{path.name}.json")


def write_sidecar(path: Path, **facts: Any) -> None:
    write_json(sidecar(path), facts)


def read_sidecar(path: Path) -> dict[str, Any]:
    """Empty for a file that came without one."""
    return read_json(sidecar(path)) if sidecar(path).exists() else {}
