"""Any model as one safetensors file: its arrays as tensors, the rest as JSON in the header.

A model is a dataclass, stored as an object with a key for each field. The file names no class:
loading follows the type annotations of the class that the caller asks for, and of those in a union
takes the one with the file's keys. Nothing in the file is executed.

The keys are the format, and tests/bundles/format2/keys.txt lists them. To rename a field, keep its
key with `field(metadata={"key": ...})`. A default in the source never fills in for a missing key,
so changing one cannot move a stored model's answers. A new field defaults to None, or is a
`setting` that names its `absent` value.
"""

import json
from dataclasses import Field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialize

from dbnivec.errors import InputError
from dbnivec.files import atomic
from dbnivec.storage import format1

T = TypeVar("T")
Tensors = dict[str, np.ndarray]

FORMAT = 2
HEADER = "dbnivec"  # the only entry of the metadata, since several are written in any order


class _Mismatch(Exception):
    """A sound file that is not what the caller asked for."""


def save(path: Path, model: object) -> None:
    tensors: Tensors = {}
    header = {"format": FORMAT, "model": _encode(model, "model", tensors)}
    with atomic(path) as partial:
        partial.write_bytes(serialize(tensors, {HEADER: json.dumps(header)}))


def load(path: Path, kind: type[T]) -> T:
    try:
        tree, tensors = _read(path)
        return _decode(tree, kind, "model", tensors)
    except _Mismatch as error:
        raise InputError(f"{path}: {error}") from None
    except (SafetensorError, AttributeError, LookupError, TypeError, ValueError):
        raise InputError(f"{path}: is damaged, or is no model of dbnivec; restore it") from None


def stored_fields(cls: Any) -> dict[str, Field]:
    """A dataclass's fields, by their keys in a file."""
    return {each.metadata.get("key", each.name): each for each in fields(cls) if each.init}


def _encode(value: Any, name: str, tensors: Tensors) -> Any:
    if isinstance(value, np.ndarray):
        tensors[name] = np.asarray(value, order="C")
        return {"tensor": name}
    if is_dataclass(value):
        return {
            key: _encode(getattr(value, each.name), f"{name}.{key}", tensors)
            for key, each in stored_fields(value).items()
        }
    if isinstance(value, tuple | list):
        return [_encode(part, f"{name}.{index}", tensors) for index, part in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _read(path: Path) -> tuple[Any, Tensors]:
    with safe_open(path, "np") as file:
        metadata, names = file.metadata(), file.keys()
        tensors = {name: file.get_tensor(name) for name in names}
    if format1.HEADER in metadata:
        format1.check_values(tensors)
        return format1.migrate(json.loads(metadata[format1.HEADER])), tensors
    header = json.loads(metadata[HEADER])
    if header["format"] > FORMAT:
        raise _Mismatch(f"is in format {header['format']}, not {FORMAT}; upgrade dbnivec")
    return header["model"], tensors


def _decode(node: Any, kind: Any, name: str, tensors: Tensors) -> Any:
    kinds = get_args(kind) if get_origin(kind) in (UnionType, Union) else (kind,)
    if get_origin(kind) is Literal and node not in get_args(kind):
        raise _Mismatch(f"{name} is {node!r}, which this version lacks; upgrade dbnivec")
    if isinstance(node, list):
        items = [each for each in get_args(kinds[0]) if each is not Ellipsis]
        return tuple(
            _decode(part, items[index % len(items)], f"{name}.{index}", tensors)
            for index, part in enumerate(node)
        )
    if not isinstance(node, dict):
        return node
    if "tensor" in node:
        return tensors[node["tensor"]]
    cls = _class_with_keys(set(node), [each for each in kinds if is_dataclass(each)], name)
    hints = get_type_hints(cls)
    parts = {
        each.name: _decode(node.get(key, _absent(each)), hints[each.name], f"{name}.{key}", tensors)
        for key, each in stored_fields(cls).items()
    }
    return cls(**parts)


def _absent(field: Field) -> Any:
    return field.metadata.get("absent")


def _class_with_keys(keys: set[str], classes: list[Any], name: str) -> Any:
    for cls in classes:
        known = stored_fields(cls)
        optional = {k for k, x in known.items() if x.default is None or _absent(x) is not None}
        if known.keys() - optional <= keys <= known.keys():
            return cls
    raise _Mismatch(
        f"{name} has the parts {', '.join(sorted(keys))}, but "
        f"{', '.join(sorted(stored_fields(classes[0])))} are needed; give the right kind of model"
    )
