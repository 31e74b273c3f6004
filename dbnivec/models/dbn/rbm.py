"""Greedy pre-training of a stack of restricted Boltzmann machines by contrastive divergence.

Equation numbers are Chao et al.'s. Gaussian visible units have sigma = 1, so inputs must come
standardised.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.dbn.optimizers import sgd
from dbnivec.models.device import Array, Device, select, to_numpy
from dbnivec.models.layers import Stack, activate, random_layer, shuffled_batches, sigmoid
from dbnivec.models.passes import rereadable
from dbnivec.settings import setting

# A squared error per visible unit of this many times the data's own power means divergence.
_DIVERGED = 100.0


@dataclass(frozen=True)
class RbmSettings:
    hidden: tuple[int, ...] = setting((100, 100, 100), "units in each hidden layer", least=1)
    units: str = setting(
        "nrelu",
        "nrelu: Gaussian RBMs with noisy ReLUs; bernoulli: Gaussian-Bernoulli, then Bernoulli RBMs",
        choices=("nrelu", "bernoulli"),
    )
    learning_rate: float = setting(1e-4, "step size, for the mean gradient of a minibatch")
    momentum: float = setting(0.0, "share of the last step that is added to the next")
    epochs: int = setting(5, "passes over the data for each layer")
    batch_size: int = setting(512, "examples in a minibatch", least=1)
    first_variance: float = setting(0.01, "variance of the first layer's initial weights")
    upper_variance: float = setting(0.01, "variance of the other layers' initial weights")


class Rbm:
    """One machine in training. Examples are columns that end in a constant 1.

    `parameters` is [[W, c], [b, unused]]: weights, hidden biases and visible biases.
    """

    def __init__(self, layer: np.ndarray, units: str, gaussian: bool, batch: int, on: Device):
        self.xp, self.units, self.gaussian = on.xp, units, gaussian
        self.parameters = on.put(np.pad(layer, ((0, 1), (0, 0))))
        rows, columns = self.parameters.shape
        self.hidden, self.sampled = on.ones(rows, batch), on.ones(rows, batch)
        self.reconstruction = on.ones(columns, batch)
        self.data, self.model = on.ones(rows, columns), on.ones(rows, columns)

    def gradient(self, visible: Array, noise: Array) -> Array:
        """Eqs. 9 to 11 by CD-1: <h v'>model - <h v'>data, summed over the batch."""
        matmul, hidden, reconstruction = self.xp.matmul, self.hidden, self.reconstruction
        upward, downward = self.parameters[:-1], self.parameters[:, :-1].mT

        matmul(upward, visible, out=hidden[:-1])
        self._activate_and_sample(noise)  # eqs. 4 and 7
        matmul(hidden, visible.mT, out=self.data)

        matmul(downward, self.sampled, out=reconstruction[:-1])  # the mean of eq. 8
        if not self.gaussian:
            sigmoid(reconstruction[:-1])  # eq. 5
        activate(matmul(upward, reconstruction, out=hidden[:-1]), self.units)
        matmul(hidden, reconstruction.mT, out=self.model)
        return self.model - self.data

    def _activate_and_sample(self, noise: Array) -> None:
        """From the summed inputs x in `hidden`, make mean activities there, and `sampled`."""
        x, sampled = self.hidden[:-1], self.sampled[:-1]
        if self.units == "bernoulli":
            sampled[...] = sigmoid(x) > noise
            return
        sampled[...] = x  # Nair and Hinton's noisy ReLU: x + N(0, sigmoid(x)), then the bounds
        self.xp.sqrt(sigmoid(sampled), out=sampled)
        sampled *= noise
        sampled += x
        activate(sampled, self.units)
        activate(x, self.units)


def pretrain(
    blocks: Iterable[np.ndarray], settings: RbmSettings, seed: int, device: str = "cpu"
) -> tuple[Stack, dict[str, Any]]:
    """Train each RBM on the mean activities of the one below.

    The history holds the mean squared reconstruction error, layers x epochs.
    """
    on, rng, blocks = select(device), np.random.default_rng(seed), rereadable(blocks)
    size = next((block.shape[1] for block in blocks if len(block)), None)
    if size is None:
        raise InputError("there are no examples to pre-train on; check the training set")
    layers: list[Array] = []
    errors = []
    for num_hidden in settings.hidden:
        variance = settings.upper_variance if layers else settings.first_variance
        gaussian = settings.units == "nrelu" or not layers
        layer = random_layer(rng, size, num_hidden, variance)
        rbm = Rbm(layer, settings.units, gaussian, settings.batch_size, on)
        errors.append(list(_train(rbm, layers, blocks, settings, rng, on)))
        layers.append(rbm.parameters[:-1])
        size = num_hidden
    return Stack(tuple(map(to_numpy, layers)), settings.units), {"reconstruction_error": errors}


def _train(
    rbm: Rbm,
    below: list[Array],
    blocks: Iterable[np.ndarray],
    settings: RbmSettings,
    rng: np.random.Generator,
    on: Device,
) -> Iterator[float]:
    """Run the epochs, yielding the reconstruction error of each."""
    rate = settings.learning_rate / settings.batch_size
    update = sgd(rbm.parameters, rate, settings.momentum)
    noises = _noises(rbm.hidden[:-1].shape, settings.units, rng, on)
    for epoch in range(1, settings.epochs + 1):
        errors, powers = [], []
        with np.errstate(over="ignore", invalid="ignore"):
            for step, visible in enumerate(_visible_batches(blocks, below, settings, rng, on)):
                update(rbm.gradient(visible, next(noises)))
                if step % 16 == 0:  # enough for a curve
                    errors.append(((visible - rbm.reconstruction)[:-1] ** 2).mean())
                    powers.append((visible[:-1] ** 2).mean())
            error, power = (float(sum(each)) / len(each) for each in (errors, powers))
            largest = float(abs(rbm.parameters).max())
        if not (error < _DIVERGED * (1 + power) and largest < 1e3):  # true of NaN too
            raise InputError(
                f"pre-training diverged in layer {len(below) + 1}, epoch {epoch}; "
                f"lower its learning_rate from {settings.learning_rate:g}"
            )
        yield error


def _visible_batches(
    blocks: Iterable[np.ndarray],
    below: list[Array],
    settings: RbmSettings,
    rng: np.random.Generator,
    on: Device,
) -> Iterator[Array]:
    """One epoch's minibatches as seen from above the layers `below`: (units + 1) x batch."""
    outputs = [on.ones(len(layer) + 1, settings.batch_size) for layer in below]
    for block in blocks:
        inputs = on.ones(block.shape[1] + 1, settings.batch_size)
        rows = shuffled_batches(rng, len(block), settings.batch_size)
        for (examples,) in on.minibatches(rows, block):
            inputs[:-1] = examples.mT
            visible = inputs
            for layer, output in zip(below, outputs, strict=True):
                activate(on.xp.matmul(layer, visible, out=output[:-1]), settings.units)
                visible = output
            yield visible


def _noises(
    shape: tuple[int, int], units: str, rng: np.random.Generator, on: Device
) -> Iterator[Array]:
    """Endless noise, uniform for Bernoulli units and else normal.

    Fresh numbers would cost as much as the matrix products, so each batch takes a random window on
    one pool. Examples are shuffled, so none meets the same noise twice except by chance.
    """
    size, slack = shape[0] * shape[1], 1 << 16
    draw = rng.random if units == "bernoulli" else rng.standard_normal
    pool = on.put(draw(size + slack))
    while True:
        for start in rng.integers(slack, size=1024).tolist():
            yield pool[start : start + size].reshape(shape)
