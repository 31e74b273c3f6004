"""Many linear SVMs on the same vectors, solved together.

LIBLINEAR would take one class, fold and C at a time, reading all vectors for every matrix-vector
product. Here each problem is a row of a matrix, and an iteration for all is two matrix products.
"""

from collections.abc import Callable

import numpy as np

_RANK = 192  # principal directions that the preconditioner treats exactly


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
    precondition = _preconditioner(vectors, rng)
    solutions = np.zeros((len(signs), vectors.shape[1]), np.float32)
    unsolved = np.arange(len(signs))
    slacks = np.ones_like(costs)  # 1 - sign w'x
    direction, last_gradient = np.zeros_like(solutions), np.zeros_like(solutions)
    last_size = first_size = np.full((len(signs), 1), np.inf, np.float32)
    for iteration in range(500):
        weights, active_costs = solutions[unsolved], costs * (slacks > 0)
        gradient = weights - 2 * ((active_costs * slacks * signs) @ vectors)
        newton = precondition(gradient, 2 * active_costs.mean(1, keepdims=True))
        size = _dot(gradient, newton)
        first_size = first_size if iteration else size
        polak_ribiere = np.maximum(0, _dot(gradient - last_gradient, newton) / last_size)
        direction = polak_ribiere * direction - newton

        keep = (size > tolerance**2 * first_size)[:, 0]
        if not keep.any():
            break
        if not keep.all():
            state = unsolved, signs, costs, slacks, weights, direction, gradient, size, first_size
            unsolved, signs, costs, slacks, weights, direction, gradient, size, first_size = (
                each[keep] for each in state
            )
        gains = signs * (direction @ vectors.T)
        step = _line_search(weights, direction, slacks, gains, costs)
        solutions[unsolved] += step * direction
        slacks -= step * gains
        last_gradient, last_size = gradient, size
    return solutions


def _line_search(
    weights: np.ndarray,
    direction: np.ndarray,
    slacks: np.ndarray,
    gains: np.ndarray,
    costs: np.ndarray,
) -> np.ndarray:
    """Newton's method along `direction`, where a unit step takes `gains` off the `slacks`."""
    step = np.zeros((len(weights), 1), np.float32)
    cost_gains, length = 2 * costs * gains, _dot(direction, direction)
    for _ in range(20):
        pull = cost_gains * (slacks > step * gains)
        last = step
        step = (_dot(pull, slacks) - _dot(weights, direction)) / (length + _dot(pull, gains))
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
    powers, basis = powers.clip(0).astype(np.float32), basis @ rotation.astype(np.float32)
    unexplained = max(0.0, float(_dot(vectors, vectors).sum() - powers.sum()))
    rest = unexplained / (min(vectors.shape) - _RANK) if min(vectors.shape) > _RANK else 0.0

    def precondition(gradient: np.ndarray, k: np.ndarray) -> np.ndarray:
        along = gradient @ basis
        return (along / (1 + k * powers)) @ basis.T + (gradient - along @ basis.T) / (1 + k * rest)

    return precondition


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a, b)[:, None]
