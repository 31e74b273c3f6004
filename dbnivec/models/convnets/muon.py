"""The Muon optimiser for torch.

torch's own Muon always works in bfloat16, which most processors can only emulate.
"""

from collections.abc import Sequence
from typing import Any

from dbnivec.models.device import Array

MOMENTUM = 0.95
ADAM: dict[str, Any] = {"beta1": 0.9, "beta2": 0.98, "eps": 1e-8, "fused": True}
ADAM |= {"amsgrad": False, "maximize": False}


class Muon:
    """Orthogonalised momentum for the hidden `matrices`, and AdamW for the `others`."""

    def __init__(
        self, matrices: Sequence[Array], others: Sequence[Array], decay: float, precision: Array
    ) -> None:
        import torch

        self.matrices, self.decay, self.precision = matrices, decay, precision
        self.momenta = [torch.zeros_like(matrix) for matrix in matrices]
        self.others, self.steps = list(others), [each.new_zeros(()) for each in others]
        self.means, self.powers = ([torch.zeros_like(each) for each in others] for _ in range(2))

    def step(self, rate: float) -> None:
        """Applies the gradients at this learning rate, and clears them."""
        from torch import no_grad
        from torch.optim.adamw import adamw  # the class would take two seconds to import a compiler

        arrays = self.others, [each.grad for each in self.others], self.means, self.powers
        with no_grad():
            adamw(*arrays, [], self.steps, lr=rate, weight_decay=self.decay, **ADAM)
        for matrix, momentum in zip(self.matrices, self.momenta, strict=True):
            nesterov = matrix.grad.lerp_(momentum.lerp_(matrix.grad, 1 - MOMENTUM), MOMENTUM)
            update = orthogonalised(nesterov.to(self.precision))
            size = 0.2 * max(matrix.shape) ** 0.5  # makes it as large as a typical step of Adam's
            matrix.data.mul_(1 - rate * self.decay).sub_(update, alpha=rate * size)
        for each in (*self.matrices, *self.others):
            each.grad = None


def orthogonalised(matrix: Array) -> Array:
    """Newton-Schulz steps, which bring the singular values near 1 and keep the vectors."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalised(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(3):
        gram = matrix @ matrix.T
        polynomial = gram.addmm(gram, gram, beta=-4.7750, alpha=2.0315)
        matrix = matrix.addmm(polynomial, matrix, beta=3.4445)
    return matrix
