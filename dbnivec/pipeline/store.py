"""Any model as one safetensors file: its arrays as tensors, the rest as JSON in the header.

Loading follows the type annotations of the class that the caller asks for, so a file can only
ever become that class. Nothing in it is executed.
"""

import json
import types
import typing
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save as serialize

from dbnivec.errors import InputError
from dbnivec.files import atomic

T = TypeVar("T")


def save(path: Path, model: object) -> None:
    tensors: dict[str, np.ndarray] = {}
    tree = _encode(model, "model", tensors)
    with atomic(path) as partial:
        partial.write_bytes(serialize(tensors, {"tree": json.dumps(tree)}))


def load(path: Path, kind: type[T]) -> T:
    try:
        with safe_open(path, "np") as file:
            return _decode(json.loads(file.metadata()["tree"]), kind, file)
    except (SafetensorError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"{path}: not a whole {kind.__name__} in safetensors form ({error}); make it again"
        ) from None


def _encode(value: Any, name: str, tensors: dict[str, np.ndarray]) -> Any:
    if isinstance(value, np.ndarray):
        tensors[name] = np.asarray(value, order="C")
        return {"tensor": name}
    if is_dataclass(value):
        parts = {each.name: getattr(value, each.name) for each in fields(value) if each.init}
        encoded = {key: _encode(part, f"{name}.{key}", tensors) for key, part in parts.items()}
        return {"class": type(value).__name__, "fields": encoded}
    if isinstance(value, tuple | list):
        return [_encode(part, f"{name}.{index}", tensors) for index, part in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, kind: Any, file: Any) -> Any:
    is_union = typing.get_origin(kind) in (types.UnionType, typing.Union)
    kinds = typing.get_args(kind) if is_union else (kind,)
    if isinstance(node, list):
        items = [each for each in typing.get_args(kinds[0]) if each is not Ellipsis]
        return tuple(_decode(part, items[i % len(items)], file) for i, part in enumerate(node))
    if not isinstance(node, dict):
        return node
    if "tensor" in node:
        return file.get_tensor(node["tensor"])
    cls = {each.__name__: each for each in kinds if isinstance(each, type)}[node["class"]]
    hints = typing.get_type_hints(cls)
    return cls(**{key: _decode(part, hints[key], file) for key, part in node["fields"].items()})
