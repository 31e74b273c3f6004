"""The fine-tuning loss and its gradient.

Equation numbers are Xia and Liu's. The backward pass is written out because autograd's bookkeeping
would cost as much as these small products. Activities and errors are units x examples.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from dbnivec.models.device import Array, Device
from dbnivec.models.layers import activate, sigmoid, slope, softmax


class Backprop:
    """A network in training: its hidden layers, and then one output layer that holds both heads.

    The softmax head is that layer's first `num_classes` rows; the sigmoid head, if any, the rest.
    """

    def __init__(
        self,
        layers: Sequence[np.ndarray],
        units: str,
        num_classes: int,
        alpha: float,
        batch_size: int,
        on: Device,
    ):
        self.xp, self.units, self.num_classes = on.xp, units, num_classes
        self.alpha = alpha if len(layers[-1]) > num_classes else 1.0
        self.class_numbers = on.put(np.arange(num_classes)[:, None])
        # Layers are views of one flat array, so that an optimizer's step is a few long operations.
        self.parameters = on.put(np.concatenate([layer.ravel() for layer in layers]))
        self.gradient = on.xp.zeros_like(self.parameters)
        self.layers = _views(self.parameters, layers)
        self.layer_gradients = _views(self.gradient, layers)
        self.inputs = [on.ones(layer.shape[1], batch_size) for layer in layers]
        self.errors = [on.ones(len(layer), batch_size) for layer in layers]

    def forward(self, inputs: Array) -> Array:
        """From examples x dims, both heads' logits: outputs x examples."""
        self.inputs[0][:-1] = inputs.mT
        for layer, (below, above) in zip(self.layers[:-1], pairwise(self.inputs), strict=True):
            activate(self.xp.matmul(layer, below, out=above[:-1]), self.units)
        return self.xp.matmul(self.layers[-1], self.inputs[-1], out=self.errors[-1])

    def loss(self, logits: Array, classes: Array, posteriors: Array) -> Array:
        """Eq. 9, averaged over the batch."""
        xp, z = self.xp, logits[self.num_classes :]
        probabilities = softmax(logits[: self.num_classes], axis=0)  # eq. 7
        log_likelihood = xp.log(probabilities) * self._one_hot(classes)
        # Eq. 8, -[P log sigmoid(z) + (1 - P) log(1 - sigmoid(z))], in a form that cannot overflow.
        cross_entropy = z.clip(0.0, None) + xp.log(1 + xp.exp(-abs(z))) - posteriors.mT * z
        return (cross_entropy.sum(0) - self.alpha * log_likelihood.sum(0)).mean()

    def backward(self, logits: Array, classes: Array, posteriors: Array) -> Array:
        """The gradient of `loss` for the last `forward`, laid out as `parameters`."""
        errors = self._output_errors(logits, classes, posteriors)
        for depth in reversed(range(len(self.layers))):
            below = self.inputs[depth]
            self.xp.matmul(errors, below.mT, out=self.layer_gradients[depth])
            if depth:
                weights = self.layers[depth][:, :-1]
                errors = self.xp.matmul(weights.mT, errors, out=self.errors[depth - 1])
                errors *= slope(below[:-1], self.units)
        return self.gradient

    def _output_errors(self, logits: Array, classes: Array, posteriors: Array) -> Array:
        """d loss / d logits, in their place. For either head that is output - target."""
        first, second = logits[: self.num_classes], logits[self.num_classes :]
        first[...] = self.alpha * (softmax(first, axis=0) - self._one_hot(classes))
        if len(second):
            second[...] = sigmoid(second) - posteriors.mT
        logits += 1.0  # rounds away errors so small that their products would be denormal
        logits -= 1.0
        logits *= 1 / logits.shape[1]
        return logits

    def _one_hot(self, classes: Array) -> Array:
        return self.xp.asarray(classes == self.class_numbers, dtype=self.xp.float32)


def _views(flat: Array, like: Sequence[np.ndarray]) -> list[Array]:
    ends = np.cumsum([each.size for each in like])
    return [
        flat[end - each.size : end].reshape(each.shape)
        for each, end in zip(like, ends, strict=True)
    ]
