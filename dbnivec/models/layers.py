"""What pre-training, fine-tuning and inference share: hidden units, layer stacks and minibatches.

A layer is one matrix, outputs x (inputs + 1), whose last column holds the biases. In training,
examples are columns that end in a constant 1, so a single product gives a layer's activations, and
another its weight and bias gradients.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dbnivec.models.device import Array, namespace


@dataclass(frozen=True)
class Stack:
    """Hidden layers, bottom first. `units` is `nrelu` (bounded at 1), `bernoulli` or `relu`."""

    layers: tuple[np.ndarray, ...]
    units: str

    def forward(self, inputs: np.ndarray, head: np.ndarray | None = None) -> np.ndarray:
        """For each row of `inputs`, the top layer's mean activities, or the logits of `head`."""
        outputs = []
        for start in range(0, max(len(inputs), 1), 1024):  # few enough rows to stay in the cache
            values = np.asarray(inputs[start : start + 1024], np.float32)
            for layer in self.layers:
                values = activate(_affine(values, layer), self.units)
            outputs.append(values if head is None else _affine(values, head))
        return np.concatenate(outputs)


def random_stack(input_dim: int, hidden: tuple[int, ...], units: str, seed: int) -> Stack:
    """An untrained stack for a plain MLP, scaled so that signals neither grow nor fade."""
    rng = np.random.default_rng(seed)
    gain = 16.0 if units == "bernoulli" else 2.0
    sizes = pairwise((input_dim, *hidden))
    return Stack(tuple(random_layer(rng, m, n, gain / m) for m, n in sizes), units)


def random_layer(
    rng: np.random.Generator, inputs: int, outputs: int, variance: float
) -> np.ndarray:
    """Weights from N(0, variance) and biases of 0."""
    weights = rng.normal(0, np.sqrt(variance), (outputs, inputs))
    return np.pad(weights, ((0, 0), (0, 1))).astype(np.float32)


def _affine(rows: np.ndarray, layer: np.ndarray) -> np.ndarray:
    outputs = rows @ layer[:, :-1].T
    outputs += layer[:, -1].copy()  # contiguous, so that the sum is vectorised
    return outputs


def activate(values: Array, units: str) -> Array:
    """Turn summed inputs into mean activities, in place."""
    if units == "bernoulli":
        return sigmoid(values)
    return namespace(values).clip(values, 0.0, 1.0 if units == "nrelu" else np.inf, out=values)


def slope(activities: Array, units: str) -> Array:
    """The derivative of `activate`, from its result."""
    if units == "bernoulli":
        return activities * (1 - activities)
    return (activities > 0) & (activities < 1) if units == "nrelu" else activities > 0


def sigmoid(values: Array) -> Array:
    """In place. By way of tanh it neither overflows nor yields denormal numbers, which are slow."""
    values *= 0.5
    namespace(values).tanh(values, out=values)
    values *= 0.5
    values += 0.5
    return values


def softmax(logits: Array, axis: int = -1) -> Array:
    """Logits count as at most 40 below the largest, so that no probability is denormal or 0."""
    xp = namespace(logits)
    odds = xp.exp((logits - xp.amax(logits, axis, keepdims=True)).clip(-40.0, 0.0))
    return odds / odds.sum(axis, keepdims=True)


def shuffled_batches(rng: np.random.Generator, count: int, batch_size: int) -> np.ndarray:
    """batches x batch_size row numbers. The last batch is filled up from the first."""
    return np.resize(rng.permutation(count), (-(-count // batch_size), batch_size))
