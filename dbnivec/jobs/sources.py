"""Digests of a script's source, and of the modules that it imports from beside it or from us."""

import os
import re
from functools import cache
from pathlib import Path

from dbnivec.jobs.fingerprints import digest, fingerprint, status

LIBRARY = Path(__file__).parents[1]
_ROOT = str(LIBRARY.parent)
_IMPORT = re.compile(r"\n *(?:from ([\w.]+) )?import (\([^)]*\)|.*)")


@cache
def source_digests(script: str) -> tuple[str, str]:
    """That of the script with its own modules, and that of the library's modules behind them."""
    found, waiting, folder = set(), [script], str(Path(script).parent)
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imported(path, folder)
    ours, recipes = (f"{each}{os.sep}" for each in (LIBRARY, LIBRARY / "share"))
    library = {path for path in found if path.startswith(ours) and not path.startswith(recipes)}
    return _digest(found - library), _digest(library)


def _digest(paths: set[str]) -> str:
    return digest(sorted(each.digest for path in paths if (each := fingerprint(path))))


@cache
def _imported(path: str, folder: str) -> set[str]:
    return {file for module in _module_names(path) for file in _files(module, folder)}


@cache
def _module_names(path: str) -> list[str]:
    """Any imported name may be a module. Imports inside functions count too."""
    names = []
    text = Path(path).read_text("utf-8", "replace") if status(path) else ""
    for package, imported in _IMPORT.findall(f"\n{text}"):
        names += [package, *(f"{package}.{name}" for name in re.findall(r"[\w.]+", imported))]
    return [name.strip(".") for name in names if name]


@cache
def _files(module: str, folder: str) -> list[str]:
    """Paths are text here, since pathlib took a third of a rerun."""
    root = _ROOT if module.partition(".")[0] == LIBRARY.name else folder
    stem = f"{root}/{module.replace('.', '/')}"
    return [file for file in (f"{stem}.py", f"{stem}/__init__.py") if os.path.isfile(file)]  # noqa: PTH113
