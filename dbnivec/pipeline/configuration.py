"""A paper's settings, from files and from `NAME=VALUE` words."""

import json
import re
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.kaldi import conf
from dbnivec.settings import override, parse


def configure(settings: Any, files: Iterable[Path], assignments: Iterable[str]) -> Any:
    """`settings` under each TOML file or Kaldi mfcc.conf, and then each `finetune.alpha=0.25`."""
    for path in files:
        text = read_text(path)
        if path.suffix == ".conf" and "--" in text:
            settings = _under_kaldi_options(settings, conf.read_options(text, path), path)
        else:
            settings = parse(settings, text, path, section=settings.PAPER)
    values: dict[str, Any] = {}  # applied at once, since some are valid only together
    for assignment in assignments:
        name, text = split_assignment(assignment)
        *sections, last = name.split(".")
        section = reduce(lambda table, key: table.setdefault(key, {}), sections, values)
        section[last] = _value(text, flattened(settings).get(name, ""))
    return override(settings, values)


def _under_kaldi_options(settings: Any, options: dict[str, str], path: Path) -> Any:
    """Those of compute-mfcc-feats, whose --subtract-mean belongs to our front end."""
    if hasattr(settings, "frontend") and "subtract-mean" in options:
        own = {"subtract-mean": options.pop("subtract-mean"), "shape-share": "1"}
        settings = replace(settings, frontend=conf.apply_options(settings.frontend, own, path))
    return replace(settings, mfcc=conf.apply_options(settings.mfcc, options, path))


def split_assignment(assignment: str) -> tuple[str, str]:
    name, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"{assignment!r}: expected NAME=VALUE, such as finetune.alpha=0.25")
    return name.strip().replace("-", "_"), text.strip()


def split_values(text: str) -> list[str]:
    """At the commas that are not inside a list's brackets."""
    return [each.strip() for each in re.findall(r"(?:\[[^]]*\]|[^,])+", text)]


def _value(text: str, like: object) -> Any:
    """As in a TOML file, but quotes and a list's brackets may be left out."""
    if isinstance(like, tuple):
        with suppress(tomllib.TOMLDecodeError):
            if isinstance(items := tomllib.loads(f"x = {text}")["x"], list):
                return items
        return [_value(each, like[0] if like else "") for each in split_values(text.strip("[]"))]
    if isinstance(like, str):
        return json.loads(text) if re.fullmatch(r'"([^"\\]|\\["\\])*"', text) else text
    return conf.convert(text, like)


def lookup(settings: Any, name: str) -> Any:
    """The setting or section with a dotted name; for an empty one, all of them."""
    return reduce(getattr, filter(None, name.split(".")), settings)


def flattened(value: Any, name: str = "") -> dict[str, Any]:
    """Nested settings under dotted names."""
    if not is_dataclass(value):
        return {name: value}
    parts = (
        flattened(getattr(value, f.name), f"{name}.{f.name}".lstrip(".")) for f in fields(value)
    )
    return {key: each for part in parts for key, each in part.items()}


def spelt(value: object) -> str:
    """As `--set` takes it."""
    return json.dumps(value, ensure_ascii=False)
