"""A deep belief network with a softmax head and an optional sigmoid head, and its fine-tuning."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.dbn import optimizers
from dbnivec.models.dbn.backprop import Backprop
from dbnivec.models.device import Array, select, to_numpy
from dbnivec.models.layers import Stack, random_layer, shuffled_batches, sigmoid, softmax
from dbnivec.models.passes import rereadable
from dbnivec.settings import setting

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
) -> tuple[Dbn, dict[str, list[float]]]:
    """Put new heads on `stack` and train all layers, holding one block of examples at a time."""
    on, rng, examples = select(device), np.random.default_rng(seed), rereadable(examples)
    _, _, posteriors = next(_checked(examples, num_classes))
    top, outputs = len(stack.layers[-1]), num_classes + posteriors.shape[1]
    heads = random_layer(np.random.default_rng([seed, 1]), top, outputs, 1 / top)
    network = Backprop(
        (*stack.layers, heads), stack.units, num_classes, settings.alpha, settings.batch_size, on
    )
    update = _optimizer(network.parameters, settings)

    def batches() -> Iterator[tuple[Array, ...]]:
        for block in _checked(examples, num_classes):
            rows = shuffled_batches(rng, len(block[0]), settings.batch_size)
            yield from on.minibatches(rows, *block)

    curve = []
    for epoch in range(1, settings.epochs + 1):
        losses = []
        with np.errstate(over="ignore", invalid="ignore"):
            for step, (inputs, *targets) in enumerate(batches()):
                logits = network.forward(inputs)
                if step % _LOSS_EVERY == 0:
                    losses.append(network.loss(logits, *targets))
                update(network.backward(logits, *targets))
        curve.append(float(on.xp.stack(losses).mean()))
        if not (curve[-1] < _DIVERGED and abs(network.parameters).max() < _DIVERGED):  # or is NaN
            raise InputError(
                f"fine-tuning diverged in epoch {epoch}; "
                f"lower its learning_rate from {settings.learning_rate:g}"
            )
    *hidden, heads = map(to_numpy, network.layers)
    trained = Dbn(Stack(tuple(hidden), stack.units), heads[:num_classes], heads[num_classes:])
    return trained, {"loss": curve}


def _optimizer(parameters: Array, settings: FinetuneSettings) -> optimizers.Update:
    if settings.optimizer == "sgd":
        return optimizers.sgd(parameters, settings.learning_rate, settings.momentum)
    rule = optimizers.adam if settings.optimizer == "adam" else optimizers.adadelta
    return rule(parameters, settings.learning_rate)


def _checked(examples: Iterable[Examples], num_classes: int) -> Iterator[tuple[np.ndarray, ...]]:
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
