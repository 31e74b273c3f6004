"""A deep belief network with a softmax head and an optional sigmoid head, and its fine-tuning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models import optimizers
from dbnivec.models.backprop import Networks
from dbnivec.models.device import Array, Device, select
from dbnivec.models.layers import (
    Stack,
    random_layer,
    random_stack,
    shuffled_batches,
    sigmoid,
    softmax,
)
from dbnivec.settings import setting

__all__ = ["Dbn", "Examples", "FinetuneSettings", "finetune", "finetune_stacked", "random_stack"]

History = dict[str, Any]
Batch = tuple[Array, Array, Array]  # inputs, classes and posteriors: networks x examples x ...


@dataclass(frozen=True)
class FinetuneSettings:
    optimizer: str = setting("adadelta", "update rule", choices=("adadelta", "sgd", "adam"))
    learning_rate: float = setting(1.0, "step size; 1 leaves Adadelta's own steps as they are")
    per_example: bool = setting(False, "sgd: the rate applies to each example, not a batch's mean")
    momentum: float = setting(0.0, "sgd: share of the last step that is added to the next")
    epochs: int = setting(5, "passes over the data", least=1)
    alpha: float = setting(0.5, "weight of the softmax head's loss beside the sigmoid head's")
    batch_size: int = setting(512, "examples in a minibatch", least=1)


class Examples(NamedTuple):
    inputs: np.ndarray  # examples x dims, standardised
    classes: np.ndarray  # the softmax head's targets
    posteriors: np.ndarray | None = None  # the sigmoid head's: examples x components


@dataclass(frozen=True)
class Dbn:
    stack: Stack
    softmax_head: np.ndarray
    sigmoid_head: np.ndarray  # has no rows if the network was trained without posteriors

    def hidden(self, inputs: np.ndarray) -> np.ndarray:
        """The top hidden layer: Chao et al.'s high-level features."""
        return self.stack.forward(inputs)

    def posteriors(self, inputs: np.ndarray) -> np.ndarray:
        """Xia and Liu's h_d, which stands in for the UBM's posteriors: frames x components."""
        return sigmoid(self.stack.forward(inputs, self.sigmoid_head))

    def class_probabilities(self, inputs: np.ndarray) -> np.ndarray:
        """Xia and Liu's eq. 7: examples x classes."""
        return softmax(self.stack.forward(inputs, self.softmax_head))


def finetune(
    stack: Stack,
    examples: Iterable[Examples],
    num_classes: int,
    settings: FinetuneSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[Dbn, History]:
    """Put new heads on `stack` and train all layers, holding one block of examples at a time."""
    on, rng = select(device), np.random.default_rng(seed)
    num_components = next(_checked(examples, num_classes))[2].shape[1]
    trainer = _Trainer([stack], num_classes, num_components, settings, [seed], on)

    def batches() -> Iterator[Batch]:
        for block in _checked(examples, num_classes):
            inputs, classes, posteriors = map(on.put, block)
            for rows in on.put(shuffled_batches(rng, len(inputs), settings.batch_size)[:, None]):
                yield inputs[rows], classes[rows], posteriors[rows]

    losses = []
    for epoch in range(1, settings.epochs + 1):
        steps = [trainer.step(*batch) for batch in batches()]
        losses.append(_finite(float(sum(steps)[0]) / len(steps), epoch, settings))
    return trainer.dbn(0), {"loss": losses}


def finetune_stacked(
    stacks: Sequence[Stack],
    examples: Sequence[Iterable[Examples]],
    num_classes: int,
    settings: FinetuneSettings,
    seeds: Sequence[int],
    device: str = "cpu",
) -> list[tuple[Dbn, History]]:
    """`finetune` for many networks of one shape, each with its own examples and seed."""
    return [
        finetune(stack, blocks, num_classes, settings, seed, device)
        for stack, blocks, seed in zip(stacks, examples, seeds, strict=True)
    ]


class _Trainer:
    """Networks with new heads, and their optimizer."""

    def __init__(
        self,
        stacks: Sequence[Stack],
        num_classes: int,
        num_components: int,
        settings: FinetuneSettings,
        seeds: Sequence[int],
        on: Device,
    ):
        top, outputs = len(stacks[0].layers[-1]), num_classes + num_components
        layers = [
            (*stack.layers, random_layer(np.random.default_rng([seed, 1]), top, outputs, 1 / top))
            for stack, seed in zip(stacks, seeds, strict=True)
        ]
        self.networks = Networks(
            layers, stacks[0].units, num_classes, settings.alpha, settings.batch_size, on
        )
        parameters, rate = self.networks.parameters, settings.learning_rate
        if settings.optimizer == "sgd":
            rate *= settings.batch_size if settings.per_example else 1
            self.update = optimizers.sgd(parameters, rate, settings.momentum)
        elif settings.optimizer == "adam":
            self.update = optimizers.adam(parameters, rate)
        else:
            self.update = optimizers.adadelta(parameters, rate)

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, inputs: Array, classes: Array, posteriors: Array) -> Array:
        """Learn from one minibatch, and return each network's loss on it."""
        logits = self.networks.forward(inputs)
        loss = self.networks.loss(logits, classes, posteriors)
        self.update(self.networks.backward(logits, classes, posteriors))
        return loss

    def dbn(self, network: int) -> Dbn:
        *hidden, heads = self.networks.layers_of(network)
        split = self.networks.num_classes
        return Dbn(Stack(tuple(hidden), self.networks.units), heads[:split], heads[split:])


def _checked(examples: Iterable[Examples], num_classes: int) -> Iterator[Batch]:
    """The blocks that are not empty, with missing posteriors as a matrix without columns."""
    empty = True
    for inputs, classes, posteriors in examples:
        if posteriors is None:
            posteriors = np.zeros((len(inputs), 0), np.float32)
        if not len(inputs) == len(classes) == len(posteriors):
            raise ValueError("inputs, classes and posteriors differ in length")
        if len(inputs):
            if not 0 <= classes.min() <= classes.max() < num_classes:
                raise ValueError(f"classes must be between 0 and {num_classes - 1}")
            empty = False
            yield inputs, classes, posteriors
    if empty:
        raise InputError("there are no examples to fine-tune on; check the training set")


def _finite(loss: float, epoch: int, settings: FinetuneSettings) -> float:
    if not np.isfinite(loss):
        raise InputError(
            f"fine-tuning diverged in epoch {epoch}; "
            f"lower its learning_rate from {settings.learning_rate:g}"
        )
    return loss
