"""Reading users' text, and writing files that appear whole or not at all."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError

# Naming the candidates keeps a short Chinese file from being taken for Korean or Cyrillic.
# Bytes that are valid UTF-8 are read as UTF-8.
ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]

_FORMULA = re.compile(r"^(?=[=@]|[+-](?![\d.]*$))")


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file that a user saved, without a byte-order mark."""
    from charset_normalizer import from_bytes

    candidates = [encoding] if encoding else ENCODINGS
    readings = from_bytes(path.read_bytes(), cp_isolation=candidates, threshold=1.0)
    text = min(readings, key=lambda each: "utf_8" not in each.could_be_from_charset, default=None)
    if text is None:
        raise InputError(f"{path}: not {encoding or 'readable'} text; save it as UTF-8")
    return str(text).removeprefix("\ufeff")


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    """Write JSON atomically; paths become strings."""
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1, default=str) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error}); restore or remake it") from None


def format_tsv(rows: Iterable[Iterable[object]]) -> str:
    """Tab-separated lines in which a spreadsheet will take no cell for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_FORMULA.sub("'", str(cell)) for cell in row] for row in rows)
    return text.getvalue()
