"""A convolutional network over syllables, each a fixed number of time steps.

Residual convolutions run first along the steps and then along the syllables. `outputs` is the only
forward pass: training gives it torch tensors, and everything else numpy arrays.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dbnivec.models.device import Array
from dbnivec.models.layers import softmax

TAPS = 3  # of every convolution


@dataclass(frozen=True)
class Layer:
    weights: np.ndarray  # outputs x inputs; a convolution's inputs are TAPS rows end to end
    biases: np.ndarray


@dataclass(frozen=True)
class SyllableNet:
    entry: Layer  # its biases are steps x channels, so each step knows its place
    along_steps: tuple[Layer, ...]
    gather: Layer  # from all of a syllable's steps to one vector
    along_syllables: tuple[Layer, ...]
    head: Layer

    def probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """syllables x classes, for one utterance's syllables x steps x features."""
        padded = np.pad(inputs.astype(np.float32), ((1, 1), (0, 0), (0, 0)))
        present = np.pad(np.ones((len(inputs), 1), np.float32), ((1, 1), (0, 0)))
        return softmax(outputs(self, padded, present)[0][1:-1])

    def layers(self) -> list[Layer]:
        return [self.entry, *self.along_steps, self.gather, *self.along_syllables, self.head]

    def converted(self, convert: Callable[[Array], Array]) -> "SyllableNet":
        """The same network with `convert` applied to each of its arrays."""
        entry, *hidden, head = (Layer(convert(x.weights), convert(x.biases)) for x in self.layers())
        depth = len(self.along_steps)
        return SyllableNet(
            entry, tuple(hidden[:depth]), hidden[depth], tuple(hidden[depth + 1 :]), head
        )


def outputs(
    net: SyllableNet, inputs: Array, present: Array, drop: Callable[[Array], Array] = lambda x: x
) -> tuple[Array, Array]:
    """Each row's logits, and its vector before the other syllables are consulted.

    `inputs` is rows x steps x features. A row of zeros, where `present` (rows x 1) is 0, stands
    before and after each utterance, so that a batch is one long sequence with no other padding.
    """
    rows, steps, _ = inputs.shape
    hidden = _relu(affine(inputs, net.entry)).reshape(rows * steps, -1)
    for layer in net.along_steps:
        hidden = hidden + _relu(_convolve(_normalise(hidden), layer))
    hidden = own = affine(_normalise(hidden).reshape(rows, -1), net.gather)
    for layer in net.along_syllables:
        hidden = hidden + _relu(_convolve(drop(_normalise(hidden) * present), layer))
    return affine(drop(_normalise(hidden)), net.head), own


def affine(rows: Array, layer: Layer) -> Array:
    return rows @ layer.weights.T + layer.biases


def _relu(values: Array) -> Array:
    return np.maximum(values, 0) if isinstance(values, np.ndarray) else values.relu()


def _normalise(rows: Array) -> Array:
    """Zero mean and unit variance in each row."""
    if isinstance(rows, np.ndarray):
        centred = rows - rows.mean(axis=1, keepdims=True)
        return centred / np.sqrt(np.square(centred).mean(axis=1, keepdims=True) + 1e-5)
    from torch.nn.functional import layer_norm

    return layer_norm(rows, rows.shape[1:])


def _convolve(rows: Array, layer: Layer) -> Array:
    """`layer` applied to each row with the one before it and the one after."""
    if isinstance(rows, np.ndarray):
        padded = np.zeros((len(rows) + 2, rows.shape[1]), rows.dtype)
        padded[1:-1] = rows
        return affine(np.hstack([padded[:-2], rows, padded[2:]]), layer)
    from torch.nn.functional import conv2d

    # As an image one pixel high with its channels last, torch convolves it without a copy.
    weights: Array = layer.weights
    kernel = weights.view(len(weights), 1, TAPS, -1).permute(0, 3, 1, 2)
    biases: Array = layer.biases
    image = conv2d(rows[None, None].permute(0, 3, 1, 2), kernel, biases, padding=(0, 1))
    return image.permute(0, 2, 3, 1).reshape(len(rows), -1)
