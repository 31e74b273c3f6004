"""Settings are frozen dataclasses; a TOML file overrides their defaults."""

import json
import math
import tomllib
from collections.abc import Iterator, Mapping
from dataclasses import field, fields, is_dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

from dbnivec.errors import InputError

T = TypeVar("T")

PAPERS = ("emotion", "tone")

_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text in quotes"}


def setting(
    default: T, doc: str, *, least: float = 0, choices: tuple[str, ...] = (), absent: Any = None
) -> T:
    """Declare a setting. Numbers, alone or in a list, may not be below `least`.

    `absent` is its value in a model that was stored before the setting existed.
    """
    rules = {"doc": doc, "least": least, "choices": choices, "absent": absent}
    return field(default=default, metadata=rules)


def parse(defaults: T, text: str, source: Path, section: str) -> T:
    """`defaults` with the values that the TOML `text` sets, at its top or under `section`."""
    try:
        values = tomllib.loads(text)
        own = {name: values.pop(name, {}) for name in PAPERS}[section]
        if not isinstance(own, dict):
            raise InputError(f"{section} is a section; write [{section}] above its keys")
        return override(override(defaults, values), own)
    except (tomllib.TOMLDecodeError, InputError) as error:
        raise InputError(f"{source}: {error}") from None


def override(defaults: Any, values: Mapping[str, Any], prefix: str = "") -> Any:
    """A copy of `defaults` with nested `values` checked and applied."""
    known = {each.name: each for each in fields(defaults)}
    changes = {}
    for typed, value in values.items():
        name = typed.replace("-", "_")
        if name not in known:
            guesses = get_close_matches(name, known, n=1) or known
            raise InputError(f"unknown setting {prefix}{typed}; use {', '.join(guesses)}")
        default = getattr(defaults, name)
        if not is_dataclass(default):
            changes[name] = _checked(prefix + name, value, default, known[name].metadata)
        elif isinstance(value, Mapping):
            changes[name] = override(default, value, f"{prefix}{name}.")
        else:
            raise InputError(f"{prefix}{name} is a section; write [{prefix}{name}] above its keys")
    return replace(defaults, **changes)


def _checked(name: str, value: Any, default: Any, rules: Mapping[str, Any]) -> Any:
    if isinstance(default, tuple):
        if not isinstance(value, list | tuple) or (default and not value):
            raise InputError(f"{name} must be a list such as {json.dumps(default)}")
        return tuple(_checked(name, each, default[0] if default else "", rules) for each in value)
    kind = type(default)
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind:
        raise InputError(f"{name} must be {_KINDS[kind]}, not {value!r}")
    least = rules.get("least", -math.inf)
    if kind in (int, float) and not (math.isfinite(value) and value >= least):
        raise InputError(f"{name} must be at least {least}, not {value}")
    if rules.get("choices") and value not in rules["choices"]:
        raise InputError(f"{name} must be one of {', '.join(rules['choices'])}, not {value!r}")
    return value


def to_toml(settings: Any, *, commented: bool = False) -> str:
    """Every setting with its value and meaning; `commented` makes a template that sets nothing."""
    return "\n".join(_toml_lines(settings, "", "# " * commented)).lstrip() + "\n"


def _toml_lines(settings: Any, section: str, mark: str) -> Iterator[str]:
    values = [(each, getattr(settings, each.name)) for each in fields(settings)]
    for each, value in values:
        if not is_dataclass(value):
            line = f"{mark}{each.name} = {json.dumps(value, ensure_ascii=False)}"
            yield f"{line:<34} # {each.metadata['doc']}" if each.metadata else line
    for each, value in values:
        if is_dataclass(value):
            yield f"\n[{section}{each.name}]"
            yield from _toml_lines(value, f"{section}{each.name}.", mark)
