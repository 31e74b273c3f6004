"""Training a VoiceNet: its settings, batches and loss."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.convnets.layers import Dropout, random_layer
from dbnivec.models.convnets.training import torch_device, train
from dbnivec.models.convnets.voice_net import KERNELS, STEP, VoiceNet, logits
from dbnivec.models.device import Array
from dbnivec.settings import setting

SPECTRAL_CHANNELS = (16, 32)
WARM_UP = 0.05  # of training
SMOOTHING = 0.1  # of the labels, against overconfidence


@dataclass(frozen=True)
class VoiceNetSettings:
    channels: int = setting(128, "width of the layers along time", least=1)
    layers: int = setting(3, "residual layers along time; at most 8")
    epochs: int = setting(10, "passes over the utterances, each perturbed afresh", least=1)
    least_updates: int = setting(500, "a small corpus gets up to 4 times the epochs, to reach this")
    batch_size: int = setting(32, "utterances", least=1)
    learning_rate: float = setting(0.004, "at its peak")
    weight_decay: float = setting(0.5, "decoupled, as in AdamW")
    dropout: float = setting(0.2, "before the last layer; below 1")

    def __post_init__(self) -> None:
        if self.layers > 8 or self.dropout >= 1:
            raise InputError("the network's layers must be at most 8, and its dropout below 1")

    def schedule(self, utterances: int) -> tuple[int, int]:
        """Epochs, and batches in each."""
        batches = math.ceil(utterances / self.batch_size)
        return min(max(self.epochs, self.least_updates // batches), 4 * self.epochs), batches


class Batch(NamedTuple):
    spectra: np.ndarray  # utterances x frames x bands; the frames are a multiple of STEP
    prosody: np.ndarray  # utterances x frames x contours
    classes: np.ndarray


def random_net(
    bands: int, contours: int, num_classes: int, settings: VoiceNetSettings, seed: int
) -> VoiceNet:
    layer = partial(random_layer, np.random.default_rng(seed))
    width, (first, second) = settings.channels, SPECTRAL_CHANNELS
    return VoiceNet(
        (layer(math.prod(KERNELS[0]), first), layer(math.prod(KERNELS[1]) * first, second)),
        layer(bands // STEP * second + STEP * contours, width),
        tuple(layer(3 * width, width) for _ in range(settings.layers)),
        layer(width, 2 * width),
        layer(4 * width, num_classes),
    )


def train_voice_net(
    start: VoiceNet,
    epoch: Callable[[], Iterable[Batch]],
    class_counts: np.ndarray,
    settings: VoiceNetSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[VoiceNet, dict[str, list[float]]]:
    """`epoch()` yields the batches of one more epoch. All classes that occur weigh the same."""
    from torch.nn.functional import cross_entropy

    on = torch_device(device)
    class_weights = on.put((class_counts > 0) / class_counts.clip(1))
    epochs, batches = settings.schedule(int(class_counts.sum()))

    def loss(net: VoiceNet, drop: Dropout, spectra: Array, prosody: Array, classes: Array) -> Array:
        outputs = logits(net, spectra, prosody, drop).float()
        each = cross_entropy(outputs, classes, reduction="none", label_smoothing=SMOOTHING)
        return each @ class_weights[classes] / class_weights[classes].sum()

    def with_progress() -> Iterator[tuple[float, Batch]]:
        return ((number / batches, batch) for number, batch in enumerate(epoch()))

    net, curve = train(start, loss, with_progress, epochs, WARM_UP, settings, seed, on)
    return net, {"loss": curve}
