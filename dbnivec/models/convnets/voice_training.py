"""Training a VoiceNet, with torch."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.convnets import muon
from dbnivec.models.convnets.voice_net import KERNELS, STEP, VARIANCE_FLOOR, Layer, VoiceNet
from dbnivec.models.device import Array, select, to_numpy
from dbnivec.settings import setting

SPECTRAL_CHANNELS = (16, 32)
WARM_UP = 0.05  # of the updates; then the learning rate falls in a straight line to 0
SMOOTHING = 0.1  # of the labels, which keeps the network from being sure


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
    rng, width, (first, second) = np.random.default_rng(seed), settings.channels, SPECTRAL_CHANNELS

    def layer(inputs: int, outputs: int) -> Layer:
        weights = rng.normal(0, (3 * inputs) ** -0.5, (outputs, inputs))
        return Layer(weights.astype(np.float32), np.zeros(outputs, np.float32))

    return VoiceNet(
        (layer(math.prod(KERNELS[0]), first), layer(math.prod(KERNELS[1]) * first, second)),
        layer(bands // STEP * second + STEP * contours, width),
        tuple(layer(3 * width, width) for _ in range(settings.layers)),
        layer(width, 2 * width),
        layer(4 * width, num_classes),
    )


def logits(net: VoiceNet, spectra: Array, prosody: Array, drop: Callable[[Array], Array]) -> Array:
    """`VoiceNet.probabilities` before its softmax, for a batch of tensors and a net of tensors."""
    import torch
    from torch.nn.functional import conv2d, linear, pad

    def affine(rows: Array, layer: Layer) -> Array:
        return linear(rows, layer.weights, layer.biases)

    image = spectra[..., None].permute(0, 3, 1, 2)
    for layer, kernel in zip(net.spectral, KERNELS, strict=True):
        weights = layer.weights.reshape(len(layer.weights), *kernel, -1).permute(0, 3, 1, 2)
        image = conv2d(image, weights, layer.biases, 2, [size // 2 - 1 for size in kernel]).relu_()
    parts = image.permute(0, 2, 3, 1).flatten(2), prosody.unflatten(1, (-1, STEP)).flatten(2)
    states = affine(torch.cat(parts, 2), net.entry)
    for number, layer in enumerate(net.temporal):
        reach, active = 2**number, states.relu()
        padded = pad(active, (0, 0, reach, reach))
        neighbours = padded[:, : -2 * reach], active, padded[:, 2 * reach :]
        states = states + affine(torch.cat(neighbours, 2), layer)
    top = affine(states.relu(), net.top).relu_()
    pooled = torch.cat([top.mean(1), ((top * top).mean(1) + VARIANCE_FLOOR).sqrt()], 1)
    return affine(drop(pooled), net.head)


def train_voice_net(
    start: VoiceNet,
    epoch: Callable[[], Iterable[Batch]],
    class_counts: np.ndarray,
    settings: VoiceNetSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[VoiceNet, dict[str, list[float]]]:
    """`epoch()` yields the batches of one more epoch. All classes that occur weigh the same."""
    import torch
    from torch.nn.functional import cross_entropy

    on, rng = select("torch" if device == "cpu" else device), np.random.default_rng(seed)
    precision = muon.precision(on.name)
    class_weights = on.put((class_counts > 0) / class_counts.clip(1))
    epochs, batches = settings.schedule(int(class_counts.sum()))

    def drop(values: Array) -> Array:
        kept = rng.random(values.shape) >= settings.dropout
        return values * on.put(kept / (1 - settings.dropout)).to(precision)

    net = converted(start, lambda array: on.put(array).requires_grad_())
    first, *hidden, head = layers = (*net.spectral, net.entry, *net.temporal, net.top, net.head)
    others = [first.weights, head.weights, *(layer.biases for layer in layers)]
    optimizer = muon.Muon([x.weights for x in hidden], others, settings.weight_decay, precision)
    history = []
    for number in range(epochs):
        losses = []
        for index, batch in enumerate(epoch(), number * batches + 1):
            spectra, prosody = (torch.from_numpy(x).to(on.name, precision) for x in batch[:2])
            rounded = converted(net, lambda x: x.to(precision))
            outputs = logits(rounded, spectra, prosody, drop).float()
            classes = on.put(batch.classes)
            each = cross_entropy(outputs, classes, reduction="none", label_smoothing=SMOOTHING)
            loss = each @ class_weights[classes] / class_weights[classes].sum()
            loss.backward()
            done = index / (epochs * batches + 1)
            optimizer.step(settings.learning_rate * min(done / WARM_UP, 1 - done))
            losses.append(loss.item())
        history.append(float(np.mean(losses)))
        if not np.isfinite(history[-1]):
            raise InputError(f"the network diverged in epoch {number + 1}; lower its learning_rate")
    return converted(net, lambda tensor: to_numpy(tensor.detach())), {"loss": history}


def converted(net: VoiceNet, convert: Callable[[Array], Array]) -> VoiceNet:
    """The same network with `convert` applied to each of its arrays."""

    def layer(old: Layer) -> Layer:
        return Layer(convert(old.weights), convert(old.biases))

    spectral, temporal = tuple(map(layer, net.spectral)), tuple(map(layer, net.temporal))
    return VoiceNet(spectral, layer(net.entry), temporal, layer(net.top), layer(net.head))
