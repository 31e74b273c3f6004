"""Reading format 1, which dbnivec wrote up to version 0.2.0."""

from typing import Any

import numpy as np

HEADER = "tree"


def migrate(node: Any, tensors: dict[str, np.ndarray]) -> Any:
    """Format 2's tree for one of format 1, in which an object is its `class` and its `fields`."""
    if isinstance(node, list):
        return [migrate(each, tensors) for each in node]
    if not isinstance(node, dict) or "tensor" in node:
        return node
    return {key: migrate(part, tensors) for key, part in node["fields"].items()}
