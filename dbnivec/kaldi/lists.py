"""Kaldi's text lists, one `id value` a line: scp files, utt2spk, segments, text."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from dbnivec.errors import InputError
from dbnivec.files import read_text, write_text
from dbnivec.kaldi.streams import is_command, located, open_input

MAX_LIST_BYTES = 2**31


class Line(NamedTuple):
    number: int
    key: str
    value: str


def read_lines(name: str | Path, encoding: str | None = None) -> list[Line]:
    """The lines of a list, in its own order, without the blank ones."""
    if isinstance(name, str) and (name == "-" or is_command(name)):
        with located(name), open_input(name) as source:
            text = os.fsdecode(source.take_rest(MAX_LIST_BYTES))
    else:
        try:
            text = read_text(Path(name), encoding)
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}; check the path") from None
    # Lists joined with `cat` keep a byte-order mark at each seam.
    lines = re.split(r"\r\n?|\n", text.replace("\ufeff", ""))
    rows = ((number, line.strip().split(maxsplit=1)) for number, line in enumerate(lines, 1))
    return [Line(number, row[0], "".join(row[1:])) for number, row in rows if row]


def by_key(name: str | Path, lines: Iterable[Line], faults: list[str]) -> dict[str, Line]:
    """The first line of each id. Any later one is added to `faults`."""
    first: dict[str, Line] = {}
    for line in lines:
        if first.setdefault(line.key, line) is not line:
            faults.append(
                f"{name}:{line.number}: {line.key} is already on line {first[line.key].number}; "
                "keep one of them"
            )
    return first


def read_list(name: str | Path, encoding: str | None = None) -> dict[str, str]:
    """Id to value, in the list's own order."""
    faults: list[str] = []
    lines = by_key(name, read_lines(name, encoding), faults)
    refuse(faults)
    return {key: line.value for key, line in lines.items()}


def write_list(path: Path, values: Mapping[str, str]) -> None:
    """Write in byte order, which for UTF-8 is the order of Python's strings."""
    write_text(path, "".join(f"{key} {values[key]}".rstrip() + "\n" for key in sorted(values)))


def check_key(key: str, place: object) -> None:
    if not key or not key.isprintable() or " " in key:
        raise InputError(f"{place}: {key!r} cannot be an id; use printable text without spaces")


def refuse(faults: list[str]) -> None:
    """Raise all faults as one error, a line each."""
    if len(faults) > 1:
        raise InputError("\n".join([f"{len(faults)} faults", *faults]))
    if faults:
        raise InputError(faults[0])
