"""The head of the shipped models: a linear classifier that is meant for corpora it has not met.

It is a ridge regression on the classes, with further rows that ask it to ignore what differs
between the readers of plain text, and between a recording and its degraded copy.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from dbnivec.errors import InputError
from dbnivec.models.standardiser import column_scales
from dbnivec.models.svm.calibration import fit_scale
from dbnivec.models.svm.classifiers import LinearSvm
from dbnivec.settings import setting

READING = "reading"  # the name of the corpus of plain reading, whose `speakers` are languages
COMMON = ("angry", "happy", "neutral", "sad")  # in everyday speech, so they set the confidence


@dataclass(frozen=True)
class HeadSettings:
    """Weights of squared errors; that of the labelled utterances is 1."""

    ridge: float = setting(6e-4, "of the weights, for vectors of total variance 1", least=1e-9)
    readers: float = setting(0.3, "of the differences between readers")
    reading_is_neutral: float = setting(0.025, "of their mean; with more, the unknown is neutral")
    copies: float = setting(4.0, "of what degrading a recording changes")
    neutral_share: float = setting(0.8, "of the reading in held-out languages that is neutral")


class Examples(NamedTuple):
    vectors: np.ndarray
    labels: np.ndarray
    speakers: np.ndarray
    corpora: np.ndarray
    changes: np.ndarray  # for some of the vectors, that of a degraded copy less their own
    changed: np.ndarray  # which ones, by number


def train_head(examples: Examples, classes: Sequence[str], settings: HeadSettings) -> LinearSvm:
    """Its confidence and its bias for `neutral` are fitted on held-out corpora and languages."""
    vectors, labels, speakers, corpora = examples[:4]
    reading, names = corpora == READING, sorted(set(corpora) - {READING})
    languages = np.unique(speakers[reading])
    if min(len(names), len(languages)) < 2 or "neutral" not in classes:
        raise InputError("training needs two emotion corpora, two languages and the class neutral")
    neutral, scales = classes.index("neutral"), column_scales(vectors)

    def fit(used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centre, rows, targets = _regression(examples, used, len(classes), neutral, settings)
        rows *= scales
        weights = _ridge(rows, targets, settings.ridge).T * scales
        return weights, -weights @ centre

    scores = np.zeros((len(vectors), len(classes)))
    halves = [np.isin(speakers, languages[first::2]) for first in (0, 1)]
    for held_out in [corpora == name for name in names] + halves:
        weights, biases = fit(~held_out)
        scores[held_out] = vectors[held_out] @ weights.T + biases
    behind = np.delete(scores[reading], neutral, axis=1).max(1) - scores[reading, neutral]
    shift = np.quantile(behind, settings.neutral_share) * (np.arange(len(classes)) == neutral)
    common = ~reading & np.isin(classes, COMMON)[labels]
    _, corpus, sizes = np.unique(corpora[common], return_inverse=True, return_counts=True)
    scale, _ = fit_scale(scores[common] + shift, labels[common], 1 / sizes[corpus])
    weights, biases = fit(np.ones(len(vectors), bool))
    weights, biases = scale * weights, scale * (biases + shift)
    return LinearSvm(len(classes), np.arange(len(classes)), weights, biases, 1 / settings.ridge)


def _regression(
    examples: Examples, used: np.ndarray, num_classes: int, neutral: int, settings: HeadSettings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centre of the `used` vectors; and weighted rows around it, with their targets."""
    reading = examples.corpora == READING
    vectors, labels, speakers, corpora = (each[used & ~reading] for each in examples[:4])
    importance, one_hot = _importance(labels, speakers, corpora), np.eye(num_classes)
    targets = one_hot[labels]
    centre, mean_target = importance @ vectors, importance @ targets
    for values, mean in (vectors, centre), (targets, mean_target):
        values -= mean
        values *= np.sqrt(importance)[:, None]

    readers, changes = examples.vectors[used & reading], examples.changes[used[examples.changed]]
    typical, pull = readers.mean(0), settings.reading_is_neutral**0.5
    ignored = [
        (readers - typical) * (settings.readers / len(readers)) ** 0.5,
        changes * (settings.copies / max(1, len(changes))) ** 0.5,
    ]
    rows = np.vstack([vectors, pull * (typical - centre), *ignored])
    targets = np.vstack([targets, pull * (one_hot[neutral] - mean_target)], dtype=np.float32)
    return centre, rows, np.pad(targets, ((0, len(rows) - len(targets)), (0, 0)))


def _importance(labels: np.ndarray, speakers: np.ndarray, corpora: np.ndarray) -> np.ndarray:
    """Sums to 1. A class of a corpus weighs as the root of that corpus's number of speakers.

    A class that few corpora have is made up for only in part, since less is known of it.
    """
    weights = np.zeros(len(labels), np.float32)
    for own in (corpora == each for each in np.unique(corpora)):
        weights[own] = len(set(speakers[own])) ** 0.5 / np.bincount(labels[own])[labels[own]]
    weights /= np.sqrt(np.bincount(labels, weights))[labels]
    return weights / weights.sum()


def _ridge(rows: np.ndarray, targets: np.ndarray, penalty: float) -> np.ndarray:
    """dims x classes, by conjugate gradients. scikit-learn's would take one class at a time."""
    right = targets.T @ rows

    def normal(flat: np.ndarray) -> np.ndarray:
        weights = flat.reshape(right.shape)
        return (weights @ rows.T @ rows + penalty * weights).ravel()

    operator = LinearOperator((right.size, right.size), normal, dtype=np.float32)
    return cg(operator, right.ravel(), rtol=3e-3)[0].reshape(right.shape).T
