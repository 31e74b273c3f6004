"""Fitting an Adapter to a few examples: logistic regression, with the old answers as its prior.

The constants were chosen on IndoWaveSentiment and on a third of BanglaSER's speakers (see
benchmarks/adaptation.py). Nothing is chosen on a user's data, so held-out scores need no nesting.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from dbnivec.models.analysis import Adapter, Analysis
from dbnivec.models.standardiser import column_scales

PENALTY = 0.03  # on the squared weights, for embeddings scaled to a mean squared length of 1
PROBABILITY_FLOOR = 1e-4
FOLDS = 10


class Examples(NamedTuple):
    """Utterances or syllables, with what the model to be adapted makes of them."""

    embeddings: np.ndarray
    probabilities: np.ndarray
    labels: np.ndarray  # numbers of the new classes

    @property
    def analysis(self) -> Analysis:
        return Analysis(self.embeddings, self.probabilities)

    def where(self, chosen: np.ndarray) -> "Examples":
        return Examples(*(each[chosen] for each in self))


def fit_adapter(
    examples: Examples, old: Sequence[str], new: Sequence[str], balanced: bool
) -> Adapter:
    """From the classes `old` to `new`. A class without examples keeps the old model's score.

    `balanced` takes the classes to be equally likely, not as common as they are in `examples`.
    """
    same = np.equal.outer(new, old).astype(float)
    # Centred, so that a class which the model lacks starts in the middle of those that it has.
    carried = same - np.outer(same.sum(1), same.sum(0)) / max(same.sum(), 1)
    prior = np.log(examples.probabilities + PROBABILITY_FLOOR) @ carried.T

    vectors = examples.embeddings
    mean, scales = vectors.mean(0), column_scales(vectors) / np.sqrt(PENALTY)
    inputs = np.pad((vectors - mean) * scales, ((0, 0), (0, 1)), constant_values=1)

    seen, labels, counts = np.unique(examples.labels, return_inverse=True, return_counts=True)
    importance = counts.mean() / counts[labels] if balanced else np.ones(len(labels))
    layer = np.zeros((len(new), inputs.shape[1]))
    layer[seen], trust = _logistic_regression(inputs, prior[:, seen], labels, importance)
    weights = layer[:, :-1] * scales
    return Adapter(weights, trust * carried, layer[:, -1] - weights @ mean, PROBABILITY_FLOOR)


def _logistic_regression(
    inputs: np.ndarray, prior: np.ndarray, labels: np.ndarray, importance: np.ndarray
) -> tuple[np.ndarray, float]:
    """W and t for softmax(inputs W' + t prior), under Gaussian priors around W = 0 and t = 1.

    scikit-learn's takes no such offset.
    """
    targets, inputs = np.eye(prior.shape[1])[labels], inputs.astype(np.float64)

    def unpacked(values: np.ndarray) -> tuple[np.ndarray, float]:
        return values[1:].reshape(prior.shape[1], -1), 1 + values[0]

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        weights, trust = unpacked(values)
        logs = log_softmax(inputs @ weights.T + trust * prior, axis=1)
        errors = importance[:, None] * (np.exp(logs) - targets)
        loss = values @ values / 2 - importance @ (targets * logs).sum(1)
        return loss, values + np.append(np.vdot(errors, prior), errors.T @ inputs)

    start = np.zeros(1 + prior.shape[1] * inputs.shape[1])
    return unpacked(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", tol=1e-7).x)


def held_out_hypotheses(
    examples: Examples,
    groups: np.ndarray,
    old: Sequence[str],
    new: Sequence[str],
    balanced: bool,
) -> np.ndarray:
    """Each example's class, from an adapter that was fitted to nothing of its group."""
    numbers = np.unique(groups, return_inverse=True)[1]
    folds = np.random.default_rng(0).permutation(numbers.max() + 1)[numbers] % FOLDS
    hypotheses = np.empty_like(examples.labels)
    for tested in (folds == fold for fold in np.unique(folds)):
        adapter = fit_adapter(examples.where(~tested), old, new, balanced)
        hypotheses[tested] = adapter.probabilities(examples.where(tested).analysis).argmax(1)
    return hypotheses
