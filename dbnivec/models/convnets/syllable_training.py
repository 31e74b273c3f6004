"""Training a SyllableNet: its settings, batches and loss."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.convnets.layers import Dropout, affine, random_layer
from dbnivec.models.convnets.syllable_net import TAPS, SyllableNet, outputs
from dbnivec.models.convnets.training import torch_device, train, trainable
from dbnivec.models.device import Array
from dbnivec.settings import setting

IGNORED = -100  # the class of a blank row
WARM_UP = 0.03  # of training
SMOOTHING = 0.05  # about the share of wrong labels


@dataclass(frozen=True)
class NetworkSettings:
    step_layers: int = setting(3, "convolutions along time; at most 8")
    step_channels: int = setting(64, "their width", least=2)
    syllable_layers: int = setting(3, "convolutions along syllables")
    syllable_channels: int = setting(160, "their width", least=2)
    epochs: int = setting(20, "passes over the syllables, each augmented afresh", least=1)
    batch_size: int = setting(512, "syllables", least=8)
    learning_rate: float = setting(0.01, "at its peak")
    weight_decay: float = setting(0.2, "decoupled, as in AdamW")
    dropout: float = setting(0.0, "before the layers along syllables; below 1")
    side_weight: float = setting(0.1, "of the losses for the side tasks")

    def __post_init__(self) -> None:
        if self.step_layers > 8 or self.dropout >= 1:
            raise InputError("step_layers must be at most 8, and dropout below 1")


class Batch(NamedTuple):
    """Rows as `outputs` wants them. Column 0 of `classes` is the task; others are side tasks."""

    inputs: np.ndarray
    classes: np.ndarray


def dealt(
    sizes: np.ndarray, rows: int, rng: np.random.Generator
) -> Iterator[tuple[float, np.ndarray, np.ndarray]]:
    """Utterances of `sizes` syllables, shuffled into groups that `pack` can fit in `rows`.

    For each: the share of all that came before it, its syllables' numbers, and its sizes.
    """
    groups: list[list[int]] = []
    free, starts = 0, np.cumsum(sizes) - sizes
    for item in rng.permutation(len(sizes)).tolist():
        if sizes[item] >= free:
            groups.append([])
            free = rows
        groups[-1].append(item)
        free -= sizes[item] + 1
    for number, group in enumerate(groups):
        chosen = np.concatenate([starts[each] + np.arange(sizes[each]) for each in group])
        yield number / len(groups), chosen, sizes[group]


def pack(inputs: np.ndarray, classes: np.ndarray, sizes: np.ndarray, rows: int) -> Batch:
    """Utterances of `sizes` syllables with a blank before each, padded to `rows` rows."""
    places = np.arange(len(inputs)) + np.repeat(np.arange(len(sizes)), sizes) + 1
    blanks = np.zeros((rows, *inputs.shape[1:]), inputs.dtype)
    batch = Batch(blanks, np.full((rows, classes.shape[1]), IGNORED))
    batch.inputs[places], batch.classes[places] = inputs, classes
    return batch


def random_net(
    steps: int, features: int, num_classes: int, settings: NetworkSettings, seed: int
) -> SyllableNet:
    rng = np.random.default_rng(seed)
    narrow, wide = settings.step_channels, settings.syllable_channels
    return SyllableNet(
        random_layer(rng, features, steps, narrow),
        tuple(random_layer(rng, TAPS * narrow, narrow) for _ in range(settings.step_layers)),
        random_layer(rng, steps * narrow, wide),
        tuple(random_layer(rng, TAPS * wide, wide) for _ in range(settings.syllable_layers)),
        random_layer(rng, wide, num_classes),
    )


def train_syllable_net(
    start: SyllableNet,
    epoch: Callable[[], Iterator[tuple[float, Batch]]],
    side_classes: Sequence[int],
    settings: NetworkSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[SyllableNet, list[float]]:
    """The network, and each epoch's loss.

    `epoch()` yields batches, each with the share of the epoch that lies before it.
    """
    from torch.nn.functional import cross_entropy

    on, rng = torch_device(device), np.random.default_rng(seed)
    heads = [
        random_layer(rng, settings.syllable_channels, count).converted(trainable(on))
        for count in side_classes
    ]

    def loss(net: SyllableNet, drop: Dropout, inputs: Array, classes: Array) -> Array:
        present = (classes[:, :1] != IGNORED).to(inputs.dtype)
        logits, embeddings = outputs(net, inputs, present, drop)
        total = cross_entropy(logits.float(), classes[:, 0], label_smoothing=SMOOTHING)
        for task, head in enumerate(heads, 1):
            side_loss = cross_entropy(affine(embeddings.relu().float(), head), classes[:, task])
            total = total + settings.side_weight * side_loss
        return total

    return train(start, loss, epoch, settings.epochs, WARM_UP, settings, seed, on, heads)
