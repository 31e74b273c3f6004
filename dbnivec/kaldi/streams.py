"""Kaldi's extended filenames: a file, `file:offset`, `-`, `command |` and `| command`.

A `str` is parsed as one of those. A `Path` is always a plain file.
"""

import os
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import atomic
from dbnivec.kaldi.pipes import read_from, write_to

_READ_AHEAD = 4096  # small, so that the bulk of an array goes straight from the file into place
_PIECE = 1 << 24  # the most that is allocated on the word of a header alone
_OFFSET = re.compile(r"(.+):([0-9]{1,18})")


class FormatError(InputError):
    """A fault in a stream. Whoever knows the file and the key puts them in front."""


@contextmanager
def located(place: str) -> Iterator[None]:
    """Name the place of any FormatError in the block."""
    try:
        yield
    except FormatError as error:
        raise InputError(f"{place}: {error}") from None


class Source:
    """Bytes from a file or a pipe, with any amount of look-ahead."""

    def __init__(self, file: Any) -> None:
        self._file = file
        self._ahead = b""
        self._at = 0
        self._offset = 0  # of `_ahead`, in the file

    def seek(self, offset: int) -> None:
        if 0 <= offset - self._offset < len(self._ahead):  # as with an scp of short entries
            self._at = offset - self._offset
            return
        if not self._file.seekable() or offset > os.fstat(self._file.fileno()).st_size:
            raise FormatError(
                f"offset {offset} is not in the file; the scp is stale or the ark cut"
            )
        self._file.seek(offset)
        self._ahead, self._at, self._offset = b"", 0, offset

    def peek(self, count: int) -> bytes:
        """The next `count` bytes, or all that are left, without consuming them."""
        missing = self._at + count - len(self._ahead)
        if missing > 0:
            pieces = [self._ahead[self._at :]]
            while missing > 0 and (piece := self._file.read(min(missing + _READ_AHEAD, _PIECE))):
                pieces.append(piece)
                missing -= len(piece)
            self._ahead, self._at, self._offset = b"".join(pieces), 0, self._offset + self._at
        return self._ahead[self._at : self._at + count]

    def skip(self, count: int) -> None:
        """Consume bytes that have been peeked at."""
        self._at += count

    def take(self, count: int) -> bytes:
        if count > _PIECE and self._file.seekable():
            on_disk = os.fstat(self._file.fileno()).st_size - self._file.tell()
            _require(count, on_disk + len(self._ahead) - self._at)
        data = self.peek(count)
        _require(count, len(data))
        self._at += count
        return data

    def take_array(self, dtype: np.dtype, count: int) -> np.ndarray:
        size = count * dtype.itemsize
        if size > _PIECE or size < max(_READ_AHEAD, len(self._ahead) - self._at):
            return np.frombuffer(self.take(size), dtype).copy()
        array = np.empty(count, dtype)
        target = array.data.cast("B")
        filled = len(self._ahead) - self._at
        target[:filled] = self._ahead[self._at :]
        self._ahead, self._at, self._offset = b"", 0, self._offset + self._at + size
        while filled < size and (received := self._file.readinto(target[filled:])):
            filled += received
        _require(size, filled)
        return array

    def take_before(self, stop: re.Pattern[bytes], limit: int) -> bytes:
        """All up to the first byte that matches `stop`, or up to the end."""
        count = 128
        while not (found := stop.search(window := self.peek(count))) and len(window) == count:
            if count > limit:
                raise FormatError(f"text runs on for over {limit:,} bytes; the file is damaged")
            count *= 4
        return self.take(found.start() if found else len(window))

    def take_pieces(self, count: int | None = None) -> Iterator[bytes]:
        """`count` bytes, or all that are left, without holding them all."""
        taken = 0
        while piece := self.peek(_PIECE if count is None else min(_PIECE, count - taken)):
            self.skip(len(piece))
            taken += len(piece)
            yield piece
        _require(count or 0, taken)

    def take_rest(self, limit: int) -> bytes:
        data = self.peek(limit + 1)
        if len(data) > limit:
            raise FormatError(f"longer than the limit of {limit:,} bytes; split it")
        self._at += len(data)
        return data


def _require(needed: int, present: int) -> None:
    if present < needed:
        raise FormatError(
            f"cut short: expected {needed:,} bytes, found {present:,}; write it again"
        )


def is_command(name: str) -> bool:
    return name.endswith("|")


def split_offset(name: str) -> tuple[str, int | None]:
    found = _OFFSET.fullmatch(name)
    return (found[1], int(found[2])) if found else (name, None)


def named_files(name: str) -> list[Path]:
    """The file that `name` reads or, for a command, those of its words that are files."""
    if not is_command(name):
        return [Path(split_offset(name)[0])]
    words = shlex.shlex(name, posix=True, punctuation_chars=True)
    words.whitespace_split, words.commenters = True, ""
    try:
        return [Path(word) for word in words if os.path.isfile(word)]  # noqa: PTH113 (never raises)
    except ValueError:  # an open quote, which the shell will report
        return []


@contextmanager
def open_input(name: str | Path, quiet: bool = False) -> Iterator[Source]:
    """`quiet` drops the stderr of a command that succeeds."""
    if name == "-":
        with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as file:
            yield Source(file)
    elif isinstance(name, str) and is_command(name):
        with read_from(name[:-1].strip(), quiet) as pipe:
            yield Source(pipe)
    else:
        path, offset = split_offset(name) if isinstance(name, str) else (name, None)
        try:
            plain = Path(path).open("rb", buffering=0)  # noqa: SIM115
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", error)
            raise InputError(f"{path}: {reason}; check the path") from None
        with plain:
            source = Source(plain)
            if offset is not None:
                with located(str(path)):
                    source.seek(offset)
            yield source


@contextmanager
def open_output(name: str | Path) -> Iterator[Any]:
    """A binary stream. A regular file appears only when the block succeeds."""
    with ExitStack() as stack:
        if name == "-":
            yield stack.enter_context(open(sys.stdout.fileno(), "wb", closefd=False))
        elif isinstance(name, str) and name.startswith("|"):
            yield stack.enter_context(write_to(name[1:].strip()))
        elif isinstance(name, str) and (is_command(name) or not name):
            raise InputError(f"cannot write to {name!r}; an output pipe is written `| command`")
        else:
            path = Path(name)
            is_device = str(path).startswith("/dev/std") or (path.exists() and not path.is_file())
            if not is_device:  # resolved, because Kaldi's storage/ layout links each ark elsewhere
                path = stack.enter_context(atomic(path.resolve()))
            yield stack.enter_context(path.open("wb"))
