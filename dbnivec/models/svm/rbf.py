"""Two-class SVMs with the kernel exp(-gamma |x - y|^2), many at a time on the same vectors.

Both solvers minimise |f|^2 / 2 + C sum_i max(0, 1 - sign_i f(x_i)) for each row of `signs`
(problems x examples; 0 leaves an example out), where f(x) = sum_j a_j k(centre_j, x) + b.
"""

from dataclasses import dataclass

import numpy as np

from dbnivec.models.device import Array, Device, namespace, to_numpy

# The stochastic solver's constants, chosen by the training objective on Mandarin syllables.
_STEPS = 100
_RATE = 0.06  # of the first step; the last one's is nearly 0
_CURVATURE = 0.02  # what an example is taken to add, per unit of C, in place of the hinge's kink


@dataclass(frozen=True)
class Machines:
    gamma: float
    centres: np.ndarray  # centres x dims
    coefficients: np.ndarray  # problems x centres
    biases: np.ndarray

    def decisions(self, vectors: np.ndarray) -> np.ndarray:
        """f(x), problems x examples."""
        left, right = kernel_factors(self.centres, vectors, self.gamma)
        result = np.empty((len(vectors), len(self.biases)), np.float32)
        for rows in _tiles(right):
            result[rows] = kernel(right[rows], left) @ self.coefficients.T + self.biases
        return result.T

    def first(self, count: int) -> "Machines":
        """The first `count` machines, without the centres that only the others use."""
        used = self.coefficients[:count].any(0)
        coefficients = self.coefficients[:count].compress(used, axis=1)
        return Machines(self.gamma, self.centres[used], coefficients, self.biases[:count])


def kernel_factors(x: np.ndarray, y: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
    """Rows u for x and v for y such that u'v is log2 of the kernel: one product gives them all."""
    origin = x.sum(0) / max(len(x), 1)  # small norms lose less to rounding
    x, y = (np.asarray((each - origin) * (2 * gamma) ** 0.5, np.float32) for each in (x, y))
    left = np.column_stack([x, -np.vecdot(x, x) / 2, np.ones_like(x[:, 0])])
    right = np.column_stack([y, np.ones_like(y[:, 0]), -np.vecdot(y, y) / 2])
    return left * np.float32(np.log2(np.e)), right


def kernel(left: Array, right: Array) -> Array:
    """k(x, y) for all pairs of rows of the two factors, never so small as to be denormal."""
    exponents = left @ right.mT
    xp = namespace(exponents)
    return xp.exp2(xp.clip(exponents, -40.0, 0.0, out=exponents), out=exponents)


def solve_exactly(vectors: np.ndarray, signs: np.ndarray, c: float, gamma: float) -> Machines:
    """By LibSVM, whose time grows faster than the square of the number of examples."""
    from sklearn.svm import SVC

    coefficients, biases = np.zeros(signs.shape, np.float32), np.zeros(len(signs), np.float32)
    for problem, row in enumerate(signs):
        (used,) = row.nonzero()
        svm = SVC(C=c, gamma=gamma).fit(vectors[used], row[used])
        coefficients[problem, used[svm.support_]] = svm.dual_coef_[0]
        biases[problem] = svm.intercept_[0]
    return Machines(gamma, vectors, coefficients, biases)


def solve_in_basis(
    vectors: np.ndarray,
    signs: np.ndarray,
    c: float,
    gamma: float,
    num_centres: int,
    epochs: int,
    rng: np.random.Generator,
    on: Device,
) -> Machines:
    """With a random sample of the vectors as centres (Nystroem's method), in linear time.

    The loss stays the true hinge. Its subgradients on large minibatches are divided by a model of
    the curvature, so that about a hundred steps of falling size suffice. The biases stay 0: the
    kernels themselves can add up to a constant.
    """
    from scipy.linalg import cho_factor, cho_solve

    order = rng.permutation(len(vectors))
    centres = vectors[order[:num_centres]]
    left, right = map(on.put, kernel_factors(centres, vectors, gamma))
    gram = to_numpy(kernel(left, right[on.put(order[:num_centres])]))
    gram[np.diag_indices_from(gram)] += 1e-6 * len(gram)  # outweighs rounding errors
    sample = on.put(order[-2 * num_centres :])
    curvature = gram + _CURVATURE * c * len(vectors) * _second_moments(left, right[sample])
    factor = cho_factor(curvature.T, overwrite_a=True, check_finite=False)

    steps_per_epoch = -(-_STEPS // epochs)
    batches = [
        rows
        for _ in range(epochs)
        for rows in np.array_split(rng.permutation(len(vectors)), steps_per_epoch)
    ]
    a, targets = np.zeros((len(signs), len(centres)), np.float32), on.put(signs.T)
    for step, rows in enumerate(map(on.put, batches)):
        pull = to_numpy(_hinge_pull(on.put(a), left, right[rows], targets[rows]))
        gradient = a @ gram - c * steps_per_epoch * pull
        a -= _RATE * (1 - step / len(batches)) * cho_solve(factor, gradient.T, check_finite=False).T
    return Machines(gamma, centres, a, np.zeros(len(a), np.float32))


def _hinge_pull(a: Array, left: Array, right: Array, signs: Array) -> Array:
    """The sum of sign_i k(centres, x_i) over the examples inside the margin: problems x centres."""
    pull = namespace(a).zeros_like(a)
    for rows in _tiles(right):
        values = kernel(right[rows], left)
        inside = signs[rows] * (values @ a.mT) < 1
        pull += (signs[rows] * inside).mT @ values
    return pull


def _second_moments(left: Array, right: Array) -> np.ndarray:
    """The mean of k k' over the examples. Its small eigenvalues matter, hence float64."""
    xp = namespace(left)
    values = xp.asarray(kernel(right, left), dtype=xp.float64)
    return to_numpy(values.mT @ values) / len(right)


def _tiles(examples: Array) -> list[slice]:
    """Few examples at a time on the CPU, so that kernel values are used while in its cache."""
    size = 64 if isinstance(examples, np.ndarray) else 8192
    return [slice(start, start + size) for start in range(0, len(examples), size)]
