"""Kaldi's table specifiers (`ark:`, `scp,p:`, `ark,scp,t:`) and the ranges in scp entries."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.kaldi.streams import FormatError

# Promises about order and hints about buffering: they change no result.
_READ_HINTS = {"b", "t", "o", "no", "s", "ns", "cs", "ncs", "np", "bg"}
_WRITE_HINTS = {"b", "nf"}
_RANGE = re.compile(r"(.+)\[([-0-9:, ]*)\]")
_SPAN = re.compile(r"([0-9]{1,10}):([0-9]{1,10})")
_FORGIVEN_ROWS = 3  # Kaldi's allowance for segment times that were rounded


@dataclass(frozen=True)
class Input:
    name: str | Path
    is_script: bool
    permissive: bool = False


@dataclass(frozen=True)
class Output:
    ark: str | Path
    scp: str | Path | None = None
    binary: bool = True
    flush: bool = False


def parse_input(specifier: str | Path) -> Input:
    if isinstance(specifier, Path):
        return Input(specifier, specifier.suffix == ".scp")
    options, name = _split(specifier, _READ_HINTS | {"p"})
    if ("ark" in options) == ("scp" in options):
        raise InputError(f"{specifier}: a table is read from ark:FILE or from scp:FILE")
    return Input(name, "scp" in options, "p" in options)


def parse_output(specifier: str | Path) -> Output:
    if isinstance(specifier, Path):
        path = specifier.absolute()
        return Output(path.with_suffix(".ark"), path.with_suffix(".scp"))
    options, name = _split(specifier, _WRITE_HINTS | {"t", "f"})
    kinds = [option for option in options if option in ("ark", "scp")]
    ark, _, scp = name.partition(",")
    if kinds == ["ark"]:
        return Output(name, None, "t" not in options, "f" in options)
    if kinds != ["ark", "scp"] or not ark or not scp or ark == scp:
        raise InputError(f"{specifier}: a table is written to ark:FILE or to ark,scp:ARK,SCP")
    if ark == "-" or ark.startswith("|"):
        raise InputError(f"{specifier}: an scp cannot point into a pipe; write the ark to a file")
    return Output(ark, scp, "t" not in options, "f" in options)


def _split(specifier: str, allowed: set[str]) -> tuple[list[str], str]:
    prefix, _, name = specifier.partition(":")
    options = [option.strip() for option in prefix.split(",")]
    if not name.strip() or not {"ark", "scp"} & set(options):
        kind = "scp" if specifier.endswith(".scp") else "ark"
        raise InputError(f"{specifier}: not a table specifier; write it as {kind}:FILE")
    for option in options:
        if option not in allowed | {"ark", "scp"}:
            raise InputError(f"{specifier}: the option `{option}` is not supported; leave it out")
    return options, name.strip()


def split_range(entry: str) -> tuple[str, str | None]:
    found = entry.endswith("]") and _RANGE.fullmatch(entry)
    return (found[1], found[2]) if found else (entry, None)


def apply_range(array: np.ndarray, text: str) -> np.ndarray:
    """The rows, or rows and columns, that `3:5` or `3:5,0:12` names. Both ends count."""
    spans = text.replace(" ", "").split(",")
    fault = FormatError(
        f"the range [{text}] does not fit an entry of size {' x '.join(map(str, array.shape))}; "
        "write first:last, counting from 0"
    )
    if len(spans) > array.ndim:
        raise fault
    slices = []
    for span, size, slack in zip(spans, array.shape, (_FORGIVEN_ROWS, 0), strict=False):
        found = _SPAN.fullmatch(f"0:{size - 1}" if span == ":" else span)
        if not found or not int(found[1]) <= min(int(found[2]), size - 1):
            raise fault
        if int(found[2]) >= size + slack:
            raise fault
        slices.append(slice(int(found[1]), int(found[2]) + 1))
    return array[tuple(slices)].copy()
