"""Fingerprints of files and values. A file is read again only if its status has changed."""

import json
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

import xxhash

_ARCHIVE_IN_SCP = re.compile(r"^\S+\s+(.+):\d+(?:\[.*\])?\s*$", re.MULTILINE)


class Fingerprint(NamedTuple):
    status: str
    digest: str


def fingerprint(path: Path, earlier: Fingerprint | None = None) -> Fingerprint | None:
    """None for a file that does not exist."""
    status = _status(path)
    if status is None:
        return None
    if earlier and earlier.status == status:
        return earlier
    return Fingerprint(status, _file_digest(path, status))


def digest(value: object) -> str:
    """Stands in a task's settings for a value that is too long to keep, such as a list of ids.

    Give it a name in words, like "the corpus": such a setting's values are not shown to users.
    """
    return xxhash.xxh3_64_hexdigest(json.dumps(value, default=str).encode())


def with_archives(paths: Iterable[Path]) -> list[Path]:
    """`paths`, each `.scp` followed by the archives that it points into."""
    found = []
    for path in paths:
        found.append(path)
        if path.suffix == ".scp" and (status := _status(path)):
            found += _archives(path, status)
    return list(dict.fromkeys(found))


def _status(path: Path) -> str | None:
    try:
        stat = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        return None
    # ctime too, because `cp -p` and `unzip` can put other bytes under the old size and mtime.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


@cache
def _file_digest(path: Path, status: str) -> str:
    state = xxhash.xxh3_64()
    with path.open("rb") as file:
        while chunk := file.read(1 << 20):
            state.update(chunk)
    return state.hexdigest()


@cache
def _archives(scp: Path, status: str) -> list[Path]:
    names = _ARCHIVE_IN_SCP.findall(scp.read_text("utf-8", "surrogateescape"))
    return [Path(name) for name in dict.fromkeys(names)]
