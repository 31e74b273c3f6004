"""Training a SyllableNet with torch: Muon for the hidden matrices, AdamW for the rest."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.convnets import muon
from dbnivec.models.convnets.syllable_net import TAPS, Layer, SyllableNet, affine, outputs
from dbnivec.models.device import Array, select, to_numpy
from dbnivec.settings import setting

IGNORED = -100  # the class of a blank row
WARM_UP = 0.03  # of training; then the learning rate falls in a straight line to 0
SMOOTHING = 0.05  # about the share of wrong labels


@dataclass(frozen=True)
class NetworkSettings:
    step_layers: int = setting(3, "convolutions along time; at most 8")
    step_channels: int = setting(96, "their width", least=2)
    syllable_layers: int = setting(3, "convolutions along syllables")
    syllable_channels: int = setting(160, "their width", least=2)
    epochs: int = setting(36, "passes over the syllables, each augmented afresh", least=1)
    batch_size: int = setting(512, "syllables", least=8)
    learning_rate: float = setting(0.003, "at its peak")
    weight_decay: float = setting(0.05, "decoupled, as in AdamW")
    dropout: float = setting(0.1, "before the layers along syllables; below 1")
    side_weight: float = setting(0.3, "of the losses for the side tasks")

    def __post_init__(self) -> None:
        if self.step_layers > 8 or self.dropout >= 1:
            raise InputError("step_layers must be at most 8, and dropout below 1")


class Batch(NamedTuple):
    """Rows as `outputs` wants them. Column 0 of `classes` is the task; others are side tasks."""

    inputs: np.ndarray
    classes: np.ndarray


def pack(inputs: np.ndarray, classes: np.ndarray, sizes: np.ndarray, rows: int) -> Batch:
    """Utterances of `sizes` syllables with a blank before each, padded to `rows` rows."""
    places = np.arange(len(inputs)) + np.repeat(np.arange(len(sizes)), sizes) + 1
    batch = Batch(
        np.zeros((rows, *inputs.shape[1:]), np.float32), np.full((rows, classes.shape[1]), IGNORED)
    )
    batch.inputs[places], batch.classes[places] = inputs, classes
    return batch


def random_layer(rng: np.random.Generator, inputs: int, *outputs: int) -> Layer:
    weights = rng.normal(0, (3 * inputs) ** -0.5, (outputs[-1], inputs))
    return Layer(weights.astype(np.float32), np.zeros(outputs, np.float32))


def random_net(
    steps: int, features: int, num_classes: int, settings: NetworkSettings, seed: int
) -> SyllableNet:
    rng, narrow, wide = (
        np.random.default_rng(seed),
        settings.step_channels,
        settings.syllable_channels,
    )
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
    import torch
    from torch.nn.functional import cross_entropy

    where = select("torch" if device == "cpu" else device).name
    precision, rng = muon.precision(where), np.random.default_rng(seed)
    generator = torch.Generator(where).manual_seed(seed)

    def trainable(array: np.ndarray) -> Array:
        return torch.tensor(array, device=where, requires_grad=True)

    def drop(values: Array) -> Array:
        kept = torch.rand(values.shape, generator=generator, device=where) >= settings.dropout
        return values * (kept.to(precision) / (1 - settings.dropout))

    net = start.converted(trainable)
    heads = [random_layer(rng, settings.syllable_channels, count) for count in side_classes]
    heads = [Layer(trainable(each.weights), trainable(each.biases)) for each in heads]
    entry, *hidden, head = net.layers()
    others = [layer.weights for layer in (entry, head, *heads)]
    others += [layer.biases for layer in (*net.layers(), *heads)]
    matrices = [layer.weights for layer in hidden]
    optimizer = muon.Muon(matrices, others, settings.weight_decay, precision)
    history = []
    for number in range(settings.epochs):
        losses = []
        for share, batch in epoch():
            inputs = torch.from_numpy(batch.inputs).to(where, precision)
            classes = torch.from_numpy(batch.classes).to(where)
            present = (classes[:, :1] != IGNORED).to(precision)
            logits, own = outputs(net.converted(lambda x: x.to(precision)), inputs, present, drop)
            loss = cross_entropy(logits.float(), classes[:, 0], label_smoothing=SMOOTHING)
            losses.append(loss.item())
            for task, side in enumerate(heads, 1):
                side_loss = cross_entropy(affine(own.relu().float(), side), classes[:, task])
                loss = loss + settings.side_weight * side_loss
            loss.backward()
            done = (number + share) / settings.epochs
            optimizer.step(settings.learning_rate * min(0.01 + done / WARM_UP, 1 - done))
        history.append(float(np.mean(losses)))
        if not np.isfinite(history[-1]):
            raise InputError(f"the network diverged in epoch {number + 1}; lower its learning_rate")
    return net.converted(lambda x: to_numpy(x.detach())), history
