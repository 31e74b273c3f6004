"""A convolutional network over syllables, each a fixed number of time steps.

Residual convolutions run first along the steps and then along the syllables.
"""

from dataclasses import dataclass

import numpy as np

from dbnivec.models.analysis import Analysis
from dbnivec.models.convnets.layers import (
    Dropout,
    Layer,
    Network,
    affine,
    convolve,
    layer_norm,
    no_dropout,
    relu,
)
from dbnivec.models.device import Array
from dbnivec.models.layers import softmax

TAPS = 3  # of every convolution


@dataclass(frozen=True)
class SyllableNet(Network):
    entry: Layer  # its biases are steps x channels, so each step knows its place
    along_steps: tuple[Layer, ...]
    gather: Layer  # from all of a syllable's steps to one vector
    along_syllables: tuple[Layer, ...]
    head: Layer

    def analyse(self, inputs: np.ndarray) -> Analysis:
        """From one utterance's syllables x steps x features. The embedding is the head's input."""
        padded = np.pad(inputs.astype(np.float32), ((1, 1), (0, 0), (0, 0)))
        present = np.pad(np.ones((len(inputs), 1), np.float32), ((1, 1), (0, 0)))
        embeddings = _hidden(self, padded, present, no_dropout)[0][1:-1]
        return Analysis(embeddings, softmax(affine(embeddings, self.head)))


def outputs(
    net: SyllableNet, inputs: Array, present: Array, drop: Dropout = no_dropout
) -> tuple[Array, Array]:
    """Each row's logits, and its embedding before the layers along syllables.

    `inputs` is rows x steps x features. A row of zeros, where `present` (rows x 1) is 0, stands
    before and after each utterance, so that a batch is one long sequence with no other padding.
    """
    top, embeddings = _hidden(net, inputs, present, drop)
    return affine(drop(top), net.head), embeddings


def _hidden(net: SyllableNet, inputs: Array, present: Array, drop: Dropout) -> tuple[Array, Array]:
    rows, steps, _ = inputs.shape
    hidden = relu(affine(inputs, net.entry)).reshape(rows * steps, -1)
    for layer in net.along_steps:
        hidden = hidden + relu(_along_rows(layer_norm(hidden), layer))
    hidden = embeddings = affine(layer_norm(hidden).reshape(rows, -1), net.gather)
    for layer in net.along_syllables:
        hidden = hidden + relu(_along_rows(drop(layer_norm(hidden) * present), layer))
    return layer_norm(hidden), embeddings


def _along_rows(rows: Array, layer: Layer) -> Array:
    return convolve(rows[None, None], layer, (1, TAPS)).reshape(len(rows), -1)
