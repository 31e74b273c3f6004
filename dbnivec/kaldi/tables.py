"""Reading and writing Kaldi's tables.

A `str` is a Kaldi specifier. A `Path` is a plain .ark or .scp file, and is never parsed.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np

from dbnivec.errors import InputError
from dbnivec.kaldi import objects
from dbnivec.kaldi.lists import check_key, read_list
from dbnivec.kaldi.posterior import encode_posterior, read_posterior
from dbnivec.kaldi.specifiers import Input, apply_range, parse_input, parse_output, split_range
from dbnivec.kaldi.streams import (
    FormatError,
    Source,
    located,
    open_input,
    open_output,
    split_offset,
)

T = TypeVar("T")
Decoder = Callable[[Source, bool], T]  # from a stream and whether it is binary
Table = Iterator[tuple[str, np.ndarray]]


def read_matrices(table: str | Path) -> Table:
    return read_table(table, objects.read_matrix)


def read_vectors(table: str | Path) -> Table:
    return read_table(table, objects.read_vector)


def read_int_vectors(table: str | Path) -> Table:
    return read_table(table, objects.read_int_vector)


def read_posteriors(table: str | Path, num_components: int) -> Table:
    """Dense frames x components, whether the table holds matrices or Kaldi's Posterior type."""
    return read_table(table, partial(read_posterior, num_components=num_components))


def read_table(table: str | Path, decode: Decoder[T]) -> Iterator[tuple[str, T]]:
    """Each key with its object."""
    spec = parse_input(table)
    return _read_script(spec, decode) if spec.is_script else _read_archive(spec, decode)


def _read_archive(spec: Input, decode: Decoder[T]) -> Iterator[tuple[str, T]]:
    seen: set[str] = set()
    try:
        with open_input(spec.name) as source:
            while key := _read_key(source, spec.name):
                with located(f"{spec.name}: {key}"):
                    if key in seen:
                        raise FormatError("this id stands twice; keep one of them")
                    value = decode(source, objects.read_mode(source))
                seen.add(key)
                yield key, value
    except InputError as error:
        tolerate(error, spec.permissive and bool(seen))


def _read_key(source: Source, name: str | Path) -> str:
    with located(str(name)):
        token = objects.read_token(source).removeprefix(b"\xef\xbb\xbf")
        key = token.decode(errors="replace")
        if token.startswith(b"\x1f\x8b"):
            raise FormatError("is gzipped; read it as 'ark:gunzip -c FILE |'")
        if not key.isprintable() or "\ufffd" in key:
            raise FormatError(f"expected an id, found {token[:12]!r}; it is damaged or no archive")
        if key and not source.peek(1):
            raise FormatError(f"cut short after the id {key}; write it again")
    return key


def _read_script(spec: Input, decode: Decoder[T]) -> Iterator[tuple[str, T]]:
    with EntryReader(decode) as reader:
        for key, entry in read_list(spec.name).items():
            try:
                value = reader.read(entry)
            except InputError as error:
                tolerate(InputError(f"{spec.name}: {key}: {error}"), spec.permissive)
            else:
                yield key, value


def tolerate(error: InputError, permissive: bool) -> None:
    """Raise the error, unless Kaldi's `p` option asks to go on."""
    if not permissive:
        raise error from None
    print(f"warning: skipped {error}", file=sys.stderr)


class EntryReader(ExitStack, Generic[T]):
    """Follows scp entries. It keeps the last archive open, since the next entry is likely there."""

    def __init__(self, decode: Decoder[T]) -> None:
        super().__init__()
        self._decode = decode
        self._open: dict[str, Source] = {}

    def read(self, entry: str) -> T:
        name, span = split_range(entry)
        if not name:
            raise InputError("the line names no file; write `id file`")
        path, offset = split_offset(name)
        try:  # in place of `located`, which would take as long as reading a short vector
            if offset is None:
                with open_input(name) as source:
                    value: Any = self._decode(source, objects.read_mode(source))
            else:
                source = self._archive(path)
                source.seek(offset)
                value = self._decode(source, objects.read_mode(source))
            return value if span is None else apply_range(value, span)  # type: ignore[return-value]
        except FormatError as error:
            raise InputError(f"{entry}: {error}") from None

    def _archive(self, path: str) -> Source:
        if path not in self._open:
            self._open.clear()
            self.close()
            self._open[path] = self.enter_context(open_input(Path(path)))
        return self._open[path]


class MatrixTable(Mapping[str, np.ndarray]):
    """Random access to the matrices of scp files. It keeps no file open: threads may share it."""

    def __init__(self, *scp_paths: Path, decode: Decoder[np.ndarray] = objects.read_matrix) -> None:
        self._decode = decode
        self._entries: dict[str, tuple[Path, str]] = {}
        for path in scp_paths:
            for key, entry in read_list(path).items():
                if key in self._entries:
                    raise InputError(f"{path}: {key} is also in {self._entries[key][0]}; keep one")
                self._entries[key] = path, entry

    def __getitem__(self, key: str) -> np.ndarray:
        path, entry = self._entries[key]
        try:
            with EntryReader(self._decode) as reader:
                return reader.read(entry)
        except InputError as error:
            raise InputError(f"{path}: {key}: {error}") from None

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)


class TableWriter(ExitStack):
    """Writes a table. Files appear when the `with` block succeeds; Path x.ark gets an x.scp too."""

    def __init__(self, table: str | Path) -> None:
        super().__init__()
        self._spec = parse_output(table)
        self._keys: set[str] = set()
        self._offset = 0

    def __enter__(self) -> Self:
        with ExitStack() as opened:  # the scp is entered first so that it appears last
            self._scp = self._spec.scp and opened.enter_context(open_output(self._spec.scp))
            self._ark = opened.enter_context(open_output(self._spec.ark))
            self.push(opened.pop_all())
        return self

    def write(self, key: str, array: np.ndarray) -> None:
        """A matrix or vector (double if it is float64), or an integer vector."""
        self._write_object(key, objects.encode(np.asarray(array), self._spec.binary))

    def write_rows(self, key: str, matrix: Any) -> None:
        """`write`, for a float32 matrix that is read a slice at a time."""
        self._write_object(key, objects.encode_rows(matrix, self._spec.binary))

    def write_sparse(self, key: str, posteriors: np.ndarray) -> None:
        """Frames x components as Kaldi's Posterior type, without the zeros."""
        self._write_object(key, encode_posterior(posteriors, self._spec.binary))

    def _write_object(self, key: str, pieces: Iterable[bytes | memoryview]) -> None:
        self.write_bytes(key, chain([objects.BINARY * self._spec.binary], pieces))

    def write_bytes(self, key: str, pieces: Iterable[bytes | memoryview]) -> None:
        """An object that is already encoded."""
        check_key(key, self._spec.ark)
        if key in self._keys:
            raise InputError(f"{self._spec.ark}: the id {key} comes twice; make ids unique")
        self._keys.add(key)
        self._offset += self._ark.write(key.encode() + b" ")
        if self._scp:
            self._scp.write(os.fsencode(f"{key} {self._spec.ark}:{self._offset}\n"))
        self._offset += sum(map(self._ark.write, pieces))
        if self._spec.flush:
            self._ark.flush()
