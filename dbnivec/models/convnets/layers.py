"""What both networks are made of. Each function takes numpy arrays, or in training torch's."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.models.device import Array, namespace

Dropout = Callable[[Array], Array]


@dataclass(frozen=True)
class Layer:
    weights: Array  # outputs x inputs; a convolution's inputs are its kernel's shape x channels
    biases: Array

    def converted(self, convert: Callable[[Array], Array]) -> "Layer":
        return Layer(convert(self.weights), convert(self.biases))


@dataclass(frozen=True)
class Network:
    """Its fields are Layers or tuples of them, from the input to the output."""

    def layers(self) -> list[Layer]:
        layers: list[Layer] = []
        for each in fields(self):
            part = getattr(self, each.name)
            layers += part if isinstance(part, tuple) else [part]
        return layers

    def converted(self, convert: Callable[[Array], Array]) -> Self:
        """The same network with `convert` applied to each of its arrays."""

        def new(part: Any) -> Any:
            return tuple(map(new, part)) if isinstance(part, tuple) else part.converted(convert)

        return type(self)(*(new(getattr(self, each.name)) for each in fields(self)))

    def astype(self, dtype: type) -> Self:
        return self.converted(lambda array: array.astype(dtype))


def random_layer(rng: np.random.Generator, inputs: int, *outputs: int) -> Layer:
    """`outputs` is the shape of the biases."""
    weights = rng.normal(0, (3 * inputs) ** -0.5, (outputs[-1], inputs))
    return Layer(weights.astype(np.float32), np.zeros(outputs, np.float32))


def no_dropout(values: Array) -> Array:
    return values


def affine(rows: Array, layer: Layer) -> Array:
    return rows @ layer.weights.T + layer.biases


def relu(values: Array) -> Array:
    return np.maximum(values, 0) if namespace(values) is np else values.relu()


def layer_norm(rows: Array) -> Array:
    """Zero mean and unit variance in each row."""
    if (xp := namespace(rows)) is not np:
        return xp.nn.functional.layer_norm(rows, rows.shape[1:])
    centred = rows - rows.mean(axis=1, keepdims=True)
    centred *= (np.vecdot(centred, centred)[:, None] / rows.shape[1] + 1e-5) ** -0.5
    return centred


def convolve(images: Array, layer: Layer, kernel: tuple[int, int], stride: int = 1) -> Array:
    """images x height x width x channels, padded with zeros so that only the stride shrinks it."""
    padding = [(size - stride) // 2 for size in kernel]
    if (xp := namespace(images)) is not np:  # torch keeps channels last, whatever the axes' order
        weights = layer.weights.view(len(layer.weights), *kernel, -1).permute(0, 3, 1, 2)
        outputs = xp.conv2d(images.permute(0, 3, 1, 2), weights, layer.biases, stride, padding)
        return outputs.permute(0, 2, 3, 1)
    (count, height, width, channels), (top, left) = images.shape, padding
    padded = np.zeros((count, height + 2 * top, width + 2 * left, channels), images.dtype)
    padded[:, top : top + height, left : left + width] = images  # much quicker than np.pad
    patches = sliding_window_view(padded, (1, *kernel, channels))[:, ::stride, ::stride]
    outputs = affine(patches.reshape(-1, layer.weights.shape[1]), layer)
    return outputs.reshape(*patches.shape[:3], -1)
