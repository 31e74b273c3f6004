"""The training loop of both networks, in torch: Muon for hidden matrices, AdamW for the rest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.convnets.layers import Layer, Network
from dbnivec.models.convnets.muon import Muon
from dbnivec.models.device import Array, Device, select, to_numpy

Net = TypeVar("Net", bound=Network)


def torch_device(name: str) -> Device:
    """`select`, but with torch on the CPU too."""
    on = select(name)
    return select("torch") if on.xp is np else on


def train(
    start: Net,
    loss: Callable[..., Array],
    epoch: Callable[[], Iterable[tuple[float, Sequence[np.ndarray]]]],
    epochs: int,
    warm_up: float,
    settings: Any,  # with learning_rate, weight_decay and dropout
    seed: int,
    on: Device,
    side_heads: Sequence[Layer] = (),
) -> tuple[Net, list[float]]:
    """The network that minimises `loss(net, dropout, *batch)`, and each epoch's mean loss.

    `epoch()` yields batches, each with the share of the epoch that lies before it. The learning
    rate rises during the share `warm_up` of training, and then falls in a straight line to 0.
    `side_heads` are further layers that the loss uses, already `trainable`.
    """
    torch = on.xp
    native = on.name == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    precision = torch.bfloat16 if native else torch.float32
    generator = torch.Generator(on.name).manual_seed(seed)

    def rounded(tensor: Array) -> Array:
        return tensor.to(precision) if tensor.is_floating_point() else tensor

    def drop(values: Array) -> Array:
        if not settings.dropout:
            return values
        kept = torch.rand(values.shape, generator=generator, device=on.name) >= settings.dropout
        return values * (kept.to(precision) / (1 - settings.dropout))

    net = start.converted(trainable(on))
    first, *hidden, head = net.layers()
    others = [layer.weights for layer in (first, head, *side_heads)]
    others += [layer.biases for layer in (*net.layers(), *side_heads)]
    optimizer = Muon([layer.weights for layer in hidden], others, settings.weight_decay, precision)
    curve = []
    for number in range(epochs):
        losses = []
        for share, batch in epoch():
            value = loss(net.converted(rounded), drop, *(rounded(on.put(each)) for each in batch))
            value.backward()
            done = (number + share) / epochs
            optimizer.step(settings.learning_rate * min(0.01 + done / warm_up, 1 - done))
            losses.append(value.item())
        curve.append(float(np.mean(losses)))
        if not np.isfinite(curve[-1]):
            raise InputError(f"the network diverged in epoch {number + 1}; lower its learning_rate")
    return net.converted(to_numpy), curve


def trainable(on: Device) -> Callable[[np.ndarray], Array]:
    """For `converted`: an array as a tensor that gathers gradients."""
    return lambda array: on.put(array).requires_grad_()
