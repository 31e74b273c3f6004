"""Kaldi's option files, such as mfcc.conf: one `--name=value` a line."""

from contextlib import suppress
from dataclasses import fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError
from dbnivec.settings import override

_BOOLEANS = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}

# Kaldi's options that have no setting here, each with the one value that says what is done anyway.
FIXED = {
    "debug-mel": False,
    "htk-compat": False,
    "min-duration": 0.0,
    "output-format": "kaldi",
    "round-to-power-of-two": True,
    "subtract-mean": False,
    "vtln-warp": 1.0,
}


def read_options(text: str, source: Path | str) -> dict[str, str]:
    """Name to value. As in Kaldi, the last of a name wins."""
    options = {}
    for number, line in enumerate(text.splitlines(), 1):
        if option := line.partition("#")[0].strip():
            name, _, value = option.partition("=")
            if not name.startswith("--") or len(name.split()) > 1:
                raise InputError(f"{source}:{number}: found {option[:60]!r}; write --name=value")
            options[name[2:].strip().lower().replace("_", "-")] = value.strip()
    return options


def apply_options(defaults: Any, options: dict[str, str], source: Path | str) -> Any:
    """All options at once, since some are valid only together."""
    known = {each.name.replace("_", "-"): getattr(defaults, each.name) for each in fields(defaults)}
    try:
        for name in sorted(options.keys() - known.keys()):
            _check_fixed(name, options[name], list(known))
        values = {
            name: convert(text, known[name]) for name, text in options.items() if name in known
        }
        return override(defaults, values)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _check_fixed(name: str, text: str, known: list[str]) -> None:
    if name not in FIXED:
        raise unsupported(name, known)
    if convert(text, FIXED[name]) != FIXED[name]:
        value = str(FIXED[name]).lower()
        raise InputError(f"--{name}={text} is not supported, only {value}; leave it out")


def unsupported(name: str, known: list[str]) -> InputError:
    guess = "".join(f", or use --{each}" for each in get_close_matches(name, known, 1, 0.8))
    return InputError(f"the option --{name} is not supported; leave it out{guess}")


def convert(text: str, like: object) -> Any:
    """`text` as a value of the same type as `like`, or unchanged if it is not one."""
    if isinstance(like, bool):
        return _BOOLEANS.get(text.lower(), text)
    for kind in (int, float):
        if isinstance(like, kind):
            with suppress(ValueError):
                return kind(text)
    return text
