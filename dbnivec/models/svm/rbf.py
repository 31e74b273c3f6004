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

# Examples at a time. The CPU's kernel values are used while they are in its cache.
_CPU_TILE, _GPU_TILE = 64, 8192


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
        for rows in _tiles(len(right), _CPU_TILE):
            result[rows] = kernel(right[rows], left) @ self.coefficients.T + self.biases
        return result.T

    def subset(self, problems: slice) -> "Machines":
        """Some of the machines, without the centres that only the others use."""
        used = self.coefficients[problems].any(0)
        coefficients = self.coefficients[problems].compress(used, axis=1)
        return Machines(self.gamma, self.centres[used], coefficients, self.biases[problems])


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
    left, right = kernel_factors(centres, vectors, gamma)
    gram = kernel(left, right[order[:num_centres]])
    gram[np.diag_indices_from(gram)] += 1e-6 * len(gram)  # outweighs rounding errors
    left = on.put(left)
    moments = _second_moments(left, right[order[-2 * num_centres :]], on)
    curvature = gram + _CURVATURE * c * len(vectors) * moments
    factor = cho_factor(curvature.T, overwrite_a=True, check_finite=False)

    steps_per_epoch = -(-_STEPS // epochs)
    batches = [
        rows
        for _ in range(epochs)
        for rows in np.array_split(rng.permutation(len(vectors)), steps_per_epoch)
    ]
    a = np.zeros((len(signs), len(centres)), np.float32)
    for step, rows in enumerate(batches):
        hinge = _hinge_gradient(on.put(a), left, right[rows], signs.T[rows], on)
        gradient = a @ gram + c * steps_per_epoch * hinge
        a -= _RATE * (1 - step / len(batches)) * cho_solve(factor, gradient.T, check_finite=False).T
    return Machines(gamma, centres, a, np.zeros(len(a), np.float32))


def _hinge_gradient(
    a: Array, left: Array, right: np.ndarray, signs: np.ndarray, on: Device
) -> np.ndarray:
    """-sum sign_i k(centres, x_i) over the examples inside the margin: problems x centres."""
    gradient = on.xp.zeros_like(a)
    size = on.batch_size(_CPU_TILE if on.xp is np else _GPU_TILE, 8 * len(left))
    for rows in _tiles(len(right), size):
        values, targets = kernel(on.put(right[rows]), left), on.put(signs[rows])
        inside = targets * (values @ a.mT) < 1
        gradient -= (targets * inside).mT @ values
    return to_numpy(gradient)


def _second_moments(left: Array, right: np.ndarray, on: Device) -> np.ndarray:
    """The mean of k k' over the examples. Its small eigenvalues matter, hence float64."""
    total = np.zeros((len(left), len(left)))
    for rows in _tiles(len(right), on.batch_size(len(right), 12 * len(left), total.nbytes)):
        values = on.xp.asarray(kernel(on.put(right[rows]), left), dtype=on.xp.float64)
        total += to_numpy(values.mT @ values)
    return total / len(right)


def _tiles(count: int, size: int) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
