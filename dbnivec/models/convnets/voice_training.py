"""Training a VoiceNet: its settings, batches and loss."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.convnets.layers import Dropout, Layer, affine, random_layer
from dbnivec.models.convnets.training import torch_device, train
from dbnivec.models.convnets.voice_net import KERNELS, STEP, VoiceNet, pooled
from dbnivec.models.device import Array, to_numpy
from dbnivec.settings import setting

SPECTRAL_CHANNELS = (8, 16)
WARM_UP = 0.1  # of training
SMOOTHING = 0.1  # of the labels, against overconfidence
VARIANCE_FLOOR = 1e-3  # or a unit that training never met would be given a huge weight


@dataclass(frozen=True)
class VoiceNetSettings:
    channels: int = setting(96, "width of the layers along time", least=1)
    layers: int = setting(3, "residual layers along time; at most 8")
    epochs: int = setting(6, "passes over the utterances, each perturbed afresh", least=1)
    least_updates: int = setting(300, "a small corpus gets up to 4 times the epochs, to reach this")
    batch_size: int = setting(32, "utterances", least=1)
    learning_rate: float = setting(0.003, "at its peak")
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


class RunningStandardiser:
    """Centres and scales the head's inputs by those of recent batches, which speeds up learning.

    Unlike batch normalisation it passes no gradient through them, so a batch may be of any size.
    """

    DEVIATION, LEAST_SHARE = 0.5, 0.1  # of its outputs; of the latest batch in its statistics

    def __init__(self) -> None:
        self.batches = 0
        self.mean: Array = 0.0
        self.variance: Array = 0.0

    def __call__(self, rows: Array) -> Array:
        self.batches += 1
        share, values = max(self.LEAST_SHARE, 1 / self.batches), rows.detach().float()
        self.mean += share * (values.mean(0) - self.mean)
        self.variance += share * (((values - self.mean) ** 2).mean(0) - self.variance)
        return ((rows - self.mean) * self._scales()).to(rows.dtype)

    def folded_into(self, head: Layer) -> Layer:
        """The head that takes its inputs as they come."""
        weights = head.weights * to_numpy(self._scales())
        return Layer(weights, head.biases - weights @ to_numpy(self.mean))

    def _scales(self) -> Array:
        return self.DEVIATION * (self.variance + VARIANCE_FLOOR) ** -0.5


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

    on, standardise = torch_device(device), RunningStandardiser()
    class_weights = on.put((class_counts > 0) / class_counts.clip(1))
    epochs, batches = settings.schedule(int(class_counts.sum()))

    def loss(net: VoiceNet, drop: Dropout, spectra: Array, prosody: Array, classes: Array) -> Array:
        outputs = affine(drop(standardise(pooled(net, spectra, prosody))), net.head).float()
        each = cross_entropy(outputs, classes, reduction="none", label_smoothing=SMOOTHING)
        return each @ class_weights[classes] / class_weights[classes].sum()

    def with_progress() -> Iterator[tuple[float, Batch]]:
        return ((number / batches, batch) for number, batch in enumerate(epoch()))

    net, curve = train(start, loss, with_progress, epochs, WARM_UP, settings, seed, on)
    return replace(net, head=standardise.folded_into(net.head)), {"loss": curve}
