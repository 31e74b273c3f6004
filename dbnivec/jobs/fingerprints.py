"""Fingerprints of files and values. A file is read again only if its status has changed."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import xxhash

_ARCHIVE_IN_SCP = re.compile(r"^\S+\s+(.+):\d+(?:\[.*\])?\s*$", re.MULTILINE)


class Fingerprint(NamedTuple):
    status: str
    digest: str


def fingerprint(path: str) -> Fingerprint | None:
    """None for a file that does not exist."""
    now = status(path)
    return Fingerprint(now, _file_digest(path, now)) if now else None


def differs(path: str, earlier: Sequence[str] | None) -> bool:
    """Whether the file's content, or its absence, is not that of an earlier fingerprint."""
    now = status(path)
    if not now or not earlier:
        return bool(now or earlier)
    return now != earlier[0] and _file_digest(path, now) != earlier[1]


def digest(value: object) -> str:
    """Stands for a value that is too long to keep, such as a list of ids."""
    return xxhash.xxh3_64_hexdigest(json.dumps(value, default=str).encode())


def with_archives(paths: Iterable[str]) -> list[str]:
    """`paths`, each `.scp` followed by the archives that it points into."""
    found = []
    for path in paths:
        found.append(path)
        if path.endswith(".scp") and (now := status(path)):
            found += _archives(path, now)
    return list(dict.fromkeys(found))


def status(path: str) -> str | None:
    try:
        stat = os.stat(path)  # noqa: PTH116 (a rerun asks this of every file, and Path is slower)
    except (FileNotFoundError, NotADirectoryError):
        return None
    # ctime too, because `cp -p` and `unzip` can put other bytes under the old size and mtime.
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}"


@cache
def _file_digest(path: str, status: str) -> str:
    state = xxhash.xxh3_64()
    with Path(path).open("rb") as file:
        while chunk := file.read(1 << 20):
            state.update(chunk)
    return state.hexdigest()


@cache
def _archives(scp: str, status: str) -> list[str]:
    text = Path(scp).read_text("utf-8", "surrogateescape")
    return list(dict.fromkeys(_ARCHIVE_IN_SCP.findall(text)))
