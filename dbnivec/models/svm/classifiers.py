"""The SVM back ends. Their scores are calibrated on held-out training speakers."""

from dataclasses import dataclass

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.device import select
from dbnivec.models.svm import calibration, rbf, squared_hinge
from dbnivec.models.svm.calibration import Speakers
from dbnivec.settings import setting


@dataclass(frozen=True)
class LinearSvmSettings:
    c: tuple[float, ...] = setting(
        (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0),
        "values of C to try, for vectors scaled to a mean squared length of 1",
        least=1e-6,
    )
    folds: int = setting(3, "folds of training speakers on which C is chosen", least=2)


@dataclass(frozen=True)
class RbfSvmSettings:
    c: float = setting(16.0, "cost of a margin violation", least=1e-6)
    gamma: float = setting(0.2, "the kernel is exp(-gamma |x - y|^2)", least=1e-6)
    exact_up_to: int = setting(4096, "LibSVM solves problems of up to this many examples exactly")
    centres: int = setting(
        4096, "a larger problem's kernel basis is a sixth of its examples, up to this many", least=1
    )
    epochs: int = setting(6, "passes over the examples of a larger problem", least=1)


@dataclass(frozen=True)
class LinearSvm:
    num_classes: int
    classes: np.ndarray  # those seen in training
    weights: np.ndarray  # seen classes x dims, calibrated
    biases: np.ndarray
    c: float

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """examples x num_classes, for classes that are equally likely beforehand."""
        scores = vectors @ self.weights.T + self.biases
        return calibration.probabilities(scores, self.classes, self.num_classes)


@dataclass(frozen=True)
class RbfSvm:
    num_classes: int
    classes: np.ndarray  # those seen in training
    machines: rbf.Machines  # one for each pair of them
    scale: float

    def probabilities(self, vectors: np.ndarray) -> np.ndarray:
        """examples x num_classes, for classes that are as common as they were in training."""
        scores = _worst_duels(self.machines.decisions(vectors), len(self.classes))
        return calibration.probabilities(self.scale * scores, self.classes, self.num_classes)


def train_linear_svm(
    vectors: np.ndarray,
    labels: np.ndarray,
    speakers: Speakers,
    num_classes: int,
    settings: LinearSvmSettings,
    seed: int,
) -> LinearSvm:
    """Each class against the rest, with the squared hinge loss and all classes weighted equally."""
    rng = np.random.default_rng(seed)
    vectors = _checked(vectors)
    classes, labels = np.unique(labels, return_inverse=True)
    mean = vectors.mean(0, dtype=np.float64).astype(np.float32)
    length = float(np.sqrt(vectors.var(0).sum())) or 1.0
    scaled = np.pad((vectors - mean) / length, ((0, 0), (0, 1)), constant_values=1)  # for the bias
    held_out = calibration.inner_folds(labels, speakers, settings.folds, rng)
    c, scale = _choose_c(scaled, labels, held_out, settings.c, rng)
    costs = c * _balancing(labels, np.ones(len(labels), bool))
    solution = scale * _one_against_rest(scaled, labels, costs[None], 1e-3, rng)[0]
    weights = solution[:, :-1].astype(np.float64) / length
    return LinearSvm(num_classes, classes, weights, solution[:, -1] - weights @ mean, c)


def _choose_c(
    vectors: np.ndarray,
    labels: np.ndarray,
    held_out: np.ndarray,
    candidates: tuple[float, ...],
    rng: np.random.Generator,
) -> tuple[float, float]:
    """The C with the least calibrated log loss on held-out examples, and its scale of scores.

    With few speakers the log loss is a much steadier guide than the count of errors.
    """
    if not len(held_out):
        return candidates[len(candidates) // 2], 1.0
    costs = np.array([c * _balancing(labels, ~test) for c in candidates for test in held_out])
    weights = _one_against_rest(vectors, labels, costs, 1e-2, rng)
    scores = weights.reshape(-1, vectors.shape[1]) @ vectors.T
    scores = scores.reshape(len(candidates), len(held_out), -1, len(vectors))
    folds, tests = held_out.nonzero()
    importance = _balancing(labels, held_out.sum(0))[tests]
    fits = [
        calibration.fit_scale(each[folds, :, tests], labels[tests], importance) for each in scores
    ]
    best = np.argmin([loss for _, loss in fits])
    return candidates[best], fits[best][0]


def _one_against_rest(
    vectors: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
    tolerance: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """One classifier for each row of `costs`: rows x classes x dims."""
    signs = np.where(labels == np.unique(labels)[:, None], 1, -1).astype(np.float32)
    all_signs = np.tile(signs, (len(costs), 1))
    all_costs = np.repeat(costs.astype(np.float32), len(signs), axis=0)
    weights = squared_hinge.solve(vectors, all_signs, all_costs, tolerance, rng)
    return weights.reshape(len(costs), len(signs), -1)


def _balancing(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 over the `chosen` examples and one sum for each class; else 0."""
    weights = chosen / np.bincount(labels, chosen).clip(1)[labels]
    return weights * chosen.sum() / weights.sum()


def train_rbf_svm(
    vectors: np.ndarray,
    labels: np.ndarray,
    speakers: Speakers,
    num_classes: int,
    settings: RbfSvmSettings,
    seed: int,
    device: str = "cpu",
) -> RbfSvm:
    """Each class against each other, with the hinge loss, as in LibSVM."""
    rng, on = np.random.default_rng(seed), select(device)
    vectors = _checked(vectors)
    classes, labels = np.unique(labels, return_inverse=True)
    first, second = np.triu_indices(len(classes), 1)
    signs = (labels == first[:, None]).astype(np.float32) - (labels == second[:, None])
    held_out = calibration.inner_folds(labels, speakers, 5, rng)[:1].any(0)
    # Twins that never see the held-out examples serve for calibration. They share kernel values.
    with_twins = np.vstack([signs, signs * ~held_out])
    c, gamma, epochs = settings.c, settings.gamma, settings.epochs
    centres = min(settings.centres, -(-len(vectors) // 6))
    if len(vectors) <= settings.exact_up_to or len(classes) == 1:
        machines = rbf.solve_exactly(vectors, with_twins, c, gamma)
    else:
        machines = rbf.solve_in_basis(vectors, with_twins, c, gamma, centres, epochs, rng, on)
    tests = rng.permutation(np.flatnonzero(held_out))[:5000]  # plenty for fitting one number
    scores = _worst_duels(machines.decisions(vectors[tests])[len(signs) :], len(classes))
    scale, _ = calibration.fit_scale(scores, labels[tests], np.ones(len(tests)))
    return RbfSvm(num_classes, classes, machines.first(len(signs)), scale)


def _worst_duels(decisions: np.ndarray, num_classes: int) -> np.ndarray:
    """Each class's least margin over another: examples x classes.

    A class that wins all its duels comes first, as in LibSVM's vote; margins settle the ties.
    """
    margins = np.full((num_classes, num_classes, decisions.shape[1]), 1e6, np.float32)
    first, second = np.triu_indices(num_classes, 1)
    margins[first, second], margins[second, first] = decisions, -decisions
    return margins.min(1).T


def _checked(vectors: np.ndarray) -> np.ndarray:
    if not len(vectors):
        raise InputError("there are no examples to train the SVM on; check the training set")
    if not np.isfinite(vectors).all():
        raise InputError("the SVM's training vectors hold NaN or infinity; check their features")
    return np.asarray(vectors, np.float32)
