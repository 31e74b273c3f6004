"""A small convolutional network from an utterance's frames to its class."""

from dataclasses import dataclass

import numpy as np

from dbnivec.models.convnets.layers import (
    Dropout,
    Layer,
    Network,
    affine,
    convolve,
    no_dropout,
    relu,
)
from dbnivec.models.device import Array, namespace
from dbnivec.models.layers import softmax

STEP = 4  # frames in a step of the layers along time: two convolutions each halve the rate
KERNELS = ((4, 6), (4, 4))  # theirs, as frames x bands
VARIANCE_FLOOR = 1e-4
FRAMES_AT_A_TIME = 6000  # the convolutions copy each frame many times over


@dataclass(frozen=True)
class VoiceNet(Network):
    spectral: tuple[Layer, ...]  # two convolutions over time and frequency
    entry: Layer  # joins their outputs and the prosody of a step
    temporal: tuple[Layer, ...]  # residual; number n looks 2^n steps to either side
    top: Layer  # its mean and root mean square over time are the utterance's embedding
    head: Layer

    def embed(self, spectrum: np.ndarray, prosody: np.ndarray) -> np.ndarray:
        """What the head takes, from frames x bands and frames x contours."""
        return _pooled(self, spectrum[None], prosody[None])[0]

    def probabilities(self, embedding: np.ndarray) -> np.ndarray:
        return softmax(affine(embedding[None], self.head)[0])


def logits(net: VoiceNet, spectra: Array, prosody: Array, drop: Dropout = no_dropout) -> Array:
    """utterances x classes, from utterances x frames x bands, and x contours."""
    return affine(drop(_pooled(net, spectra, prosody)), net.head)


def _pooled(net: VoiceNet, spectra: Array, prosody: Array) -> Array:
    xp, frames = namespace(spectra), spectra.shape[1] // STEP * STEP
    starts = range(0, frames, FRAMES_AT_A_TIME)
    pieces = (slice(start, min(start + FRAMES_AT_A_TIME, frames)) for start in starts)
    top = xp.concatenate([_top_layer(net, spectra[:, x], prosody[:, x]) for x in pieces], 1)
    return xp.hstack([top.mean(1), xp.sqrt((top * top).mean(1) + VARIANCE_FLOOR)])


def _top_layer(net: VoiceNet, spectra: Array, prosody: Array) -> Array:
    """utterances x steps x units."""
    images = spectra[..., None]
    for layer, kernel in zip(net.spectral, KERNELS, strict=True):
        images = relu(convolve(images, layer, kernel, stride=2))
    parts = [each.reshape(*images.shape[:2], -1) for each in (images, prosody)]
    states = affine(namespace(images).concatenate(parts, 2), net.entry)
    for number, layer in enumerate(net.temporal):
        states = states + affine(_splice(relu(states), 2**number), layer)
    return relu(affine(relu(states), net.top))


def _splice(states: Array, reach: int) -> Array:
    """Each step between the one `reach` before it and the one `reach` after; zeros at the ends."""
    xp = namespace(states)
    zeros = xp.zeros_like(states[:, :reach])
    before = xp.concatenate([zeros, states[:, :-reach]], 1)
    after = xp.concatenate([states[:, reach:], zeros], 1)
    return xp.concatenate([before, states, after], 2)
