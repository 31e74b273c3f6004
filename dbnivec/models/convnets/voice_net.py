"""A small convolutional network from an utterance's frames to its class. It runs on numpy."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.models.device import Array
from dbnivec.models.layers import softmax

STEP = 4  # frames in a step of the layers along time: two convolutions each halve the rate
KERNELS = ((4, 6), (4, 4))  # theirs, as frames x bands
VARIANCE_FLOOR = 1e-4
FRAMES_AT_A_TIME = 6000  # the convolutions copy each frame many times over


@dataclass(frozen=True)
class Layer:
    """Its arrays are torch's during training."""

    weights: Array  # outputs x inputs; a convolution's inputs are frames x bands x channels
    biases: Array


@dataclass(frozen=True)
class VoiceNet:
    spectral: tuple[Layer, ...]  # two convolutions over time and frequency
    entry: Layer  # joins their outputs and the prosody of a step
    temporal: tuple[Layer, ...]  # residual; number n looks 2^n steps to either side
    top: Layer  # its mean and root mean square over time stand for the utterance
    head: Layer

    def probabilities(self, spectrum: np.ndarray, prosody: np.ndarray) -> np.ndarray:
        """From frames x bands and frames x contours."""
        starts = range(0, len(spectrum) - STEP + 1, FRAMES_AT_A_TIME)
        pieces = (slice(start, start + FRAMES_AT_A_TIME) for start in starts)
        top = np.vstack([self._top_layer(spectrum[piece], prosody[piece]) for piece in pieces])
        pooled = np.hstack([top.mean(0), np.sqrt((top * top).mean(0) + VARIANCE_FLOOR)])
        return softmax(_affine(pooled, self.head))

    def _top_layer(self, spectrum: np.ndarray, prosody: np.ndarray) -> np.ndarray:
        steps = len(spectrum) // STEP
        image = spectrum[: steps * STEP, :, None]
        for layer, kernel in zip(self.spectral, KERNELS, strict=True):
            image = _relu(_halving_convolution(image, layer, kernel))
        parts = image.reshape(steps, -1), prosody[: steps * STEP].reshape(steps, -1)
        states = _affine(np.hstack(parts), self.entry)
        for number, layer in enumerate(self.temporal):
            states += _affine(_with_neighbours(_relu(states), 2**number), layer)
        return _relu(_affine(_relu(states), self.top))


def _halving_convolution(image: np.ndarray, layer: Layer, kernel: tuple[int, int]) -> np.ndarray:
    """frames x bands x channels, with a stride of 2 along both."""
    padded = np.pad(image, [*((size // 2 - 1,) * 2 for size in kernel), (0, 0)])
    patches = sliding_window_view(padded, (*kernel, image.shape[2]))[::2, ::2]
    outputs = _affine(patches.reshape(-1, layer.weights.shape[1]), layer)
    return outputs.reshape(*patches.shape[:2], -1)


def _with_neighbours(states: np.ndarray, reach: int) -> np.ndarray:
    padded = np.pad(states, ((reach, reach), (0, 0)))
    return np.hstack([padded[: -2 * reach], states, padded[2 * reach :]])


def _affine(rows: np.ndarray, layer: Layer) -> np.ndarray:
    return rows @ layer.weights.T + layer.biases


def _relu(values: np.ndarray) -> np.ndarray:
    return np.maximum(values, 0)
