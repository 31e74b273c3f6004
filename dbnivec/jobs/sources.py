"""Digests of a script's source, and of the modules that it imports from beside it or from us."""

import re
from functools import cache
from pathlib import Path

from dbnivec.jobs.fingerprints import digest, fingerprint

LIBRARY = Path(__file__).parents[1]
_IMPORT = re.compile(r"^ *(?:from ([\w.]+) )?import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def source_digests(script: str) -> tuple[str, str]:
    """That of the script with its own modules, and that of the library's modules behind them."""
    found, waiting = set(), [Path(script)]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imported(path, Path(script).parent)
    library = {
        path for path in found if LIBRARY in path.parents and LIBRARY / "share" not in path.parents
    }
    return _digest(found - library), _digest(library)


def _digest(paths: set[Path]) -> str:
    return digest(sorted(each.digest for path in paths if (each := fingerprint(str(path)))))


def _imported(path: Path, folder: Path) -> list[Path]:
    return [file for module in _module_names(path) for file in _files(module, folder)]


@cache
def _module_names(path: Path) -> list[str]:
    """Any imported name may be a module. Imports inside functions count too."""
    names = []
    text = path.read_text("utf-8", "replace") if path.is_file() else ""
    for package, imported in _IMPORT.findall(text):
        names += [package, *(f"{package}.{name}" for name in re.findall(r"[\w.]+", imported))]
    return [name.strip(".") for name in names if name]


@cache
def _files(module: str, folder: Path) -> list[Path]:
    parts = module.split(".")
    stem = (LIBRARY.parent if parts[0] == LIBRARY.name else folder).joinpath(*parts)
    return [file for file in (Path(f"{stem}.py"), stem / "__init__.py") if file.is_file()]
