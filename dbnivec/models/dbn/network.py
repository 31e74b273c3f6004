"""A deep belief network with a softmax head and an optional sigmoid head, and its fine-tuning."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.dbn import optimizers
from dbnivec.models.dbn.backprop import Networks
from dbnivec.models.dbn.stacked import Batch, ResidentExamples
from dbnivec.models.device import Array, Device, select, to_numpy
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

_LOSS_EVERY = 8  # minibatches: enough for a curve, and the gradient does not need the loss
_DIVERGED = 1e4  # a loss or a weight far above any sound network's


@dataclass(frozen=True)
class FinetuneSettings:
    optimizer: str = setting("adadelta", "update rule", choices=("adadelta", "sgd", "adam"))
    learning_rate: float = setting(1.0, "step size; 1 leaves Adadelta's own steps as they are")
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
                yield on.take(inputs, rows), on.take(classes, rows), on.take(posteriors, rows)

    losses = []
    for epoch in range(1, settings.epochs + 1):
        steps = [trainer.step(batch, n % _LOSS_EVERY == 0) for n, batch in enumerate(batches())]
        losses.append(_mean_loss(on.xp.concatenate(steps[::_LOSS_EVERY]), epoch, settings))
    return trainer.dbn(0), {"loss": losses}


def finetune_stacked(
    stacks: Sequence[Stack],
    examples: Sequence[Iterable[Examples]],
    num_classes: int,
    settings: FinetuneSettings,
    seeds: Sequence[int],
    device: str = "cpu",
) -> list[tuple[Dbn, History]]:
    """`finetune` for many networks of one shape, each with its own examples and seed.

    On a GPU they are one batched model, and all their examples stay in its memory.
    """
    on = select(device)
    if on.xp is np or not stacks:  # on a CPU one network at a time fits the cache, and streams
        return [
            finetune(stack, blocks, num_classes, settings, seed)
            for stack, blocks, seed in zip(stacks, examples, seeds, strict=True)
        ]
    networks = [_checked(blocks, num_classes) for blocks in examples]
    batches = ResidentExamples(networks, seeds, settings.epochs, settings.batch_size, on)
    trainer = _Trainer(stacks, num_classes, batches.num_components, settings, seeds, on)
    steps: list[Array] = []
    dbns: dict[int, Dbn] = {}
    for batch in batches:
        steps.append(trainer.step(batch, with_loss=True))
        dbns |= {n: trainer.dbn(n) for n, last in enumerate(batches.steps) if last == len(steps)}
    losses = to_numpy(on.xp.stack(steps))

    def history(n: int) -> History:
        epochs = losses[: batches.steps[n], n].reshape(settings.epochs, -1)[:, ::_LOSS_EVERY]
        return {"loss": [_mean_loss(each, epoch, settings) for epoch, each in enumerate(epochs, 1)]}

    return [(dbns[n], history(n)) for n in range(len(stacks))]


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
        self.settings = settings
        parameters, rate = self.networks.parameters, settings.learning_rate
        if settings.optimizer == "sgd":
            self.update = optimizers.sgd(parameters, rate, settings.momentum)
        elif settings.optimizer == "adam":
            self.update = optimizers.adam(parameters, rate)
        else:
            self.update = optimizers.adadelta(parameters, rate)

    @np.errstate(over="ignore", invalid="ignore")
    def step(self, batch: Batch, with_loss: bool) -> Array:
        """Learn from one minibatch. Returns each network's loss on it, or None."""
        inputs, classes, posteriors = batch
        logits = self.networks.forward(inputs)
        loss = self.networks.loss(logits, classes, posteriors) if with_loss else None
        self.update(self.networks.backward(logits, classes, posteriors))
        return loss

    def dbn(self, network: int) -> Dbn:
        *hidden, heads = self.networks.layers_of(network)
        largest = np.max([abs(layer).max() for layer in (*hidden, heads)])
        _check_bounded(largest, self.settings.epochs, self.settings)  # the last steps had no loss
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


def _mean_loss(losses: Array, epoch: int, settings: FinetuneSettings) -> float:
    loss = float(losses.mean())
    _check_bounded(loss, epoch, settings)
    return loss


def _check_bounded(value: float, epoch: int, settings: FinetuneSettings) -> None:
    if not value < _DIVERGED:  # true of NaN too
        raise InputError(
            f"fine-tuning diverged in epoch {epoch}; "
            f"lower its learning_rate from {settings.learning_rate:g}"
        )
