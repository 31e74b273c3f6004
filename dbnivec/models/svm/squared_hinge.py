"""Many linear SVMs on the same vectors, solved together.

LIBLINEAR would take one class, fold and C at a time, reading all vectors for every matrix-vector
product. Here each problem is a row of a matrix, and an iteration for all is two matrix products.
"""

import sys
from collections.abc import Callable

import numpy as np

_RANK = 192  # principal directions that the preconditioner treats exactly
_MOST_ITERATIONS = 10_000
_LARGE_COST = 100
_TINY = 1e-30  # keeps 0 / 0 out of the problems that are already solved


def solve(
    vectors: np.ndarray,
    signs: np.ndarray,
    costs: np.ndarray,
    tolerance: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each row of `signs` and `costs` (problems x examples), the w that minimises

        |w|^2 / 2 + sum_i cost_i max(0, 1 - sign_i w'x_i)^2,

    by preconditioned conjugate gradients, until the gradient has shrunk to `tolerance` of its size.
    """
    if (excess := float(costs.mean(1).max()) / _LARGE_COST) > 1:
        # The gradient starts so large that float32 and this tolerance would stop far short.
        vectors, costs = vectors.astype(np.float64), costs.astype(np.float64)
        tolerance /= excess
    precondition = _preconditioner(vectors, rng)
    weights = np.zeros((len(signs), vectors.shape[1]), vectors.dtype)
    slacks = np.ones_like(costs)  # 1 - sign w'x
    direction = last_gradient = np.zeros_like(weights)
    last_size = goal = np.ones_like(weights[:, :1])
    for iteration in range(_MOST_ITERATIONS):
        active_costs = costs * (slacks > 0)
        gradient = weights - 2 * ((active_costs * slacks * signs) @ vectors)
        newton = precondition(gradient, 2 * active_costs.mean(1, keepdims=True))
        size = _dot(gradient, newton)
        goal = goal if iteration else tolerance**2 * size
        if (size <= goal).all():
            break
        polak_ribiere = _dot(gradient - last_gradient, newton) / (last_size + _TINY)
        direction = (polak_ribiere.clip(0) * direction - newton) * (size > goal)
        gains = signs * (direction @ vectors.T)
        step = _line_search(weights, direction, slacks, gains, costs)
        weights += step * direction
        slacks -= step * gains
        last_gradient, last_size = gradient, size
    else:
        print(
            f"warning: the linear SVM did not converge in {_MOST_ITERATIONS} iterations; "
            "try lower values of its setting c",
            file=sys.stderr,
        )
    return weights


def _line_search(
    weights: np.ndarray,
    direction: np.ndarray,
    slacks: np.ndarray,
    gains: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Newton's method along `direction`, where a unit step takes `gains` off the `slacks`."""
    step = np.zeros_like(weights[:, :1])
    cost_gains, length = 2 * costs * gains, _dot(direction, direction) + _TINY
    for _ in range(20):
        active = cost_gains * (slacks > step * gains)
        last = step
        step = (_dot(active, slacks) - _dot(weights, direction)) / (length + _dot(active, gains))
        if (abs(step - last) <= 0.2 * abs(step)).all():
            break
    return step


def _preconditioner(
    vectors: np.ndarray, rng: np.random.Generator
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """(gradient, k) -> about gradient (I + k X'X)^-1: exact along X's main directions, which a
    randomised range finder supplies, and with one mean eigenvalue for the rest.
    """
    dim = vectors.shape[1]
    basis = rng.standard_normal((dim, min(dim, _RANK)), np.float32)
    for _ in range(2):
        basis = np.linalg.qr(vectors.T @ (vectors @ basis)).Q
    projected = (vectors @ basis).astype(np.float64)
    powers, rotation = np.linalg.eigh(projected.T @ projected)
    powers, basis = powers.clip(0).astype(basis.dtype), basis @ rotation.astype(basis.dtype)
    unexplained = max(0.0, float(_dot(vectors, vectors).sum() - powers.sum()))
    rest = unexplained / (min(vectors.shape) - _RANK) if min(vectors.shape) > _RANK else 0.0

    def precondition(gradient: np.ndarray, k: np.ndarray) -> np.ndarray:
        along = gradient @ basis
        return (along / (1 + k * powers)) @ basis.T + (gradient - along @ basis.T) / (1 + k * rest)

    return precondition


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a, b)[:, None]
