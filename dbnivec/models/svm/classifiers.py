"""The SVM back ends. Their scores are calibrated on held-out training speakers."""

import sys
from dataclasses import dataclass, replace

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.device import select
from dbnivec.models.svm import calibration, rbf, squared_hinge
from dbnivec.models.svm.calibration import Speakers
from dbnivec.settings import setting

_SLOW_EXAMPLES = 50_000  # LibSVM takes many minutes over this many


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
    solver: str = setting(
        "auto",
        "exact (LibSVM), approximate, or auto: exact for few examples or a larger c or gamma",
        choices=("auto", "exact", "approximate"),
    )
    exact_up_to: int = setting(
        4096, "auto: problems of up to this many examples are solved exactly"
    )
    centres: int = setting(
        4096, "approximate: the kernel basis is a sixth of the examples, up to this many", least=1
    )
    epochs: int = setting(6, "approximate: passes over the examples", least=1)

    def is_exact(self, num_examples: int) -> bool:
        """Whether LibSVM solves a problem of this size. If not, the solution is approximate."""
        if self.solver != "auto":
            return self.solver == "exact"
        # A sample of the examples cannot stand in for all when each one shapes the boundary.
        too_flexible = self.c > RbfSvmSettings.c or self.gamma > RbfSvmSettings.gamma
        return num_examples <= self.exact_up_to or too_flexible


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
        scores = self.scale * self._margins(vectors)
        return calibration.probabilities(scores, self.classes, self.num_classes)

    def fitted_scale(self, vectors: np.ndarray, labels: np.ndarray) -> float:
        """The `scale` that suits these examples, which training must not have seen."""
        known = np.isin(labels, self.classes)
        labels = np.searchsorted(self.classes, labels[known])
        return calibration.fit_scale(self._margins(vectors[known]), labels, np.ones(len(labels)))[0]

    def _margins(self, vectors: np.ndarray) -> np.ndarray:
        """Each class's least one-vs-one margin: examples x seen classes.

        A class that beats every other comes first, as in LibSVM's vote; margins settle the ties.
        """
        decisions, count = self.machines.decisions(vectors), len(self.classes)
        margins = np.full((count, count, len(vectors)), 1e6, np.float32)
        first, second = np.triu_indices(count, 1)
        margins[first, second], margins[second, first] = decisions, -decisions
        return margins.min(1).T


def train_linear_svm(
    vectors: np.ndarray,
    labels: np.ndarray,
    speakers: Speakers,
    num_classes: int,
    settings: LinearSvmSettings,
    seed: int,
) -> LinearSvm:
    """One-vs-rest, with the squared hinge loss and all classes weighted equally."""
    rng = np.random.default_rng(seed)
    vectors = _checked(vectors)
    classes, labels = np.unique(labels, return_inverse=True)
    mean = vectors.mean(0, dtype=np.float64).astype(np.float32)
    length = float(np.sqrt(vectors.var(0).sum())) or 1.0
    scaled = np.pad((vectors - mean) / length, ((0, 0), (0, 1)), constant_values=1)  # for the bias
    held_out = calibration.inner_folds(labels, speakers, settings.folds, rng)
    c, scale = _choose_c(scaled, labels, held_out, settings.c, rng)
    costs = c * _balanced_weights(labels, np.ones(len(labels), bool))
    solution = scale * _one_vs_rest(scaled, labels, costs[None], 1e-3, rng)[0]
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
    costs = np.array(
        [c * _balanced_weights(labels, ~test) for c in candidates for test in held_out]
    )
    weights = _one_vs_rest(vectors, labels, costs, 1e-2, rng)
    scores = weights.reshape(-1, vectors.shape[1]) @ vectors.T
    scores = scores.reshape(len(candidates), len(held_out), -1, len(vectors))
    folds, tests = held_out.nonzero()
    importance = _balanced_weights(labels, held_out.sum(0))[tests]
    fits = [
        calibration.fit_scale(each[folds, :, tests], labels[tests], importance) for each in scores
    ]
    best = np.argmin([loss for _, loss in fits])
    return candidates[best], fits[best][0]


def _one_vs_rest(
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


def _balanced_weights(labels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Weights with a mean of 1 over the `chosen` examples and one sum for each class; else 0."""
    weights = chosen / np.bincount(labels, chosen).clip(1)[labels]
    return weights * chosen.sum() / weights.sum()


def calibration_speakers(
    labels: np.ndarray, speakers: Speakers, seed: int | np.random.Generator
) -> np.ndarray:
    """True for the examples to hold out for calibration: those of a fifth of the speakers.

    Every class stays among the rest, so with very few examples none may be held out.
    """
    labels = np.unique(labels, return_inverse=True)[1]
    folds = calibration.inner_folds(labels, speakers, 5, np.random.default_rng(seed))
    return folds[0] if len(folds) else np.zeros(len(labels), bool)


def train_rbf_svm(
    vectors: np.ndarray,
    labels: np.ndarray,
    speakers: Speakers,
    num_classes: int,
    settings: RbfSvmSettings,
    seed: int,
    device: str = "cpu",
    calibrate: bool = True,
) -> RbfSvm:
    """One-vs-one, with the hinge loss, as in LibSVM. Without `calibrate` the scale is left at 1.

    The scale is fitted to a twin SVM, which is trained without the `calibration_speakers`.
    """
    rng, on = np.random.default_rng(seed), select(device)
    vectors, labels = _checked(vectors), np.asarray(labels)
    classes = np.unique(labels)
    first, second = (classes[each, None] for each in np.triu_indices(len(classes), 1))
    signs = (labels == first).astype(np.float32) - (labels == second)
    held_out = calibration_speakers(labels, speakers, rng)
    with_twin = np.vstack([signs, signs * ~held_out])
    c, gamma = settings.c, settings.gamma
    if settings.is_exact(len(vectors)) or len(classes) == 1:
        if len(vectors) > _SLOW_EXAMPLES and settings.solver == "auto":
            print(
                f"warning: the exact SVM may take hours over {len(vectors):,} examples; "
                'solver = "approximate" is quick, but strays at c above 16 or gamma above 0.2',
                file=sys.stderr,
            )
        machines = rbf.solve_exactly(vectors, with_twin if calibrate else signs, c, gamma)
    else:  # the twin shares kernel values and costs little; leaving it out would change rounding
        centres = min(settings.centres, -(-len(vectors) // 6))
        machines = rbf.solve_in_basis(
            vectors, with_twin, c, gamma, centres, settings.epochs, rng, on
        )
    svm = RbfSvm(num_classes, classes, machines.subset(slice(len(signs))), 1.0)
    if not calibrate:
        return svm
    twin = replace(svm, machines=machines.subset(slice(len(signs), None)))
    tests = rng.permutation(np.flatnonzero(held_out))[:5000]  # plenty for fitting one number
    return replace(svm, scale=twin.fitted_scale(vectors[tests], labels[tests]))


def _checked(vectors: np.ndarray) -> np.ndarray:
    if not len(vectors):
        raise InputError("there are no examples to train the SVM on; check the training set")
    if not np.isfinite(vectors).all():
        raise InputError("the SVM's training vectors hold NaN or infinity; check their features")
    return np.asarray(vectors, np.float32)
