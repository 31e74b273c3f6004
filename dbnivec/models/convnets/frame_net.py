"""A time-delay network that gives each frame's HMM state, and its training.

Its residual convolutions run at a third of the frame rate, and the head answers for three frames.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from dbnivec.models.convnets.layers import (
    Dropout,
    Layer,
    Network,
    affine,
    convolve,
    layer_norm,
    random_layer,
    relu,
)
from dbnivec.models.convnets.training import torch_device, train
from dbnivec.models.device import Array
from dbnivec.models.layers import softmax
from dbnivec.settings import setting

STRIDE, TAPS = 3, 3
IGNORED = -100  # the class of a frame without one
WARM_UP = 0.03  # of training


@dataclass(frozen=True)
class FrameNetSettings:
    layers: int = setting(5, "residual convolutions; each sees 30 ms further both ways")
    channels: int = setting(160, "their width", least=2)
    epochs: int = setting(6, "passes over the frames, each perturbed afresh", least=1)
    learning_rate: float = setting(0.004, "at its peak")
    weight_decay: float = setting(0.05, "decoupled, as in AdamW")


@dataclass(frozen=True)
class FrameNet(Network):
    entry: Layer
    hidden: tuple[Layer, ...]
    head: Layer

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """frames x classes, from one utterance's frames x features.

        The logits are averaged over where the steps begin, so a delay only delays the answer.
        """
        count = len(frames)
        padded = np.pad(frames, [(STRIDE, STRIDE + -count % STRIDE), (0, 0)], mode="edge")
        inputs = np.stack([padded[first : first - STRIDE] for first in range(STRIDE)])
        logits = _logits(self, inputs).reshape(*inputs.shape[:2], -1)
        own = [each[STRIDE - first :][:count] for first, each in enumerate(logits)]
        return softmax(sum(own) / STRIDE)


def _logits(net: FrameNet, inputs: Array) -> Array:
    """A row for each frame of sequences x frames x features."""
    count, frames, _ = inputs.shape

    def along_time(rows: Array, layer: Layer) -> Array:
        outputs = convolve(rows.reshape(count, 1, frames // STRIDE, -1), layer, (1, TAPS))
        return relu(outputs.reshape(count * frames // STRIDE, -1))

    hidden = along_time(inputs, net.entry)
    for layer in net.hidden:
        hidden = hidden + along_time(layer_norm(hidden), layer)
    return affine(layer_norm(hidden), net.head).reshape(count * frames, -1)


def train_frame_net(
    epoch: Callable[[], Iterator[tuple[float, tuple[np.ndarray, np.ndarray]]]],
    features: int,
    num_classes: int,
    settings: FrameNetSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[FrameNet, list[float]]:
    """The network, and each epoch's loss.

    `epoch()` yields the share of the epoch that is done, and a batch: sequences x frames x features
    with each frame's class. The frames of a sequence are a multiple of STRIDE.
    """
    from torch.nn.functional import cross_entropy

    rng, width = np.random.default_rng(seed), settings.channels
    start = FrameNet(
        random_layer(rng, TAPS * STRIDE * features, width),
        tuple(random_layer(rng, TAPS * width, width) for _ in range(settings.layers)),
        random_layer(rng, width, STRIDE * num_classes),
    )

    def loss(net: FrameNet, _: Dropout, inputs: Array, classes: Array) -> Array:
        return cross_entropy(_logits(net, inputs).float(), classes.ravel(), ignore_index=IGNORED)

    return train(start, loss, epoch, settings.epochs, WARM_UP, settings, seed, torch_device(device))
