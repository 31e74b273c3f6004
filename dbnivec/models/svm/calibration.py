"""Turning SVM scores into probabilities, going by speakers that the SVM has not seen."""

from collections.abc import Sequence

import numpy as np

from dbnivec.models.layers import softmax

Speakers = Sequence[str] | np.ndarray


def inner_folds(
    labels: np.ndarray, speakers: Speakers, count: int, rng: np.random.Generator
) -> np.ndarray:
    """folds x examples, true where an example is held out.

    An example is never held out with all the rest of its class. Folds are of whole speakers, unless
    that rule then spares most examples, as it does with a lone speaker.
    """
    speaker_ids = np.unique(np.asarray(speakers), return_inverse=True)[1]
    fold = rng.permutation(speaker_ids.max() + 1)[speaker_ids] % count
    if not _testable(labels, fold).mean() > 0.5:
        fold[np.lexsort((rng.random(len(labels)), labels))] = np.arange(len(labels)) % count
    held_out = (fold == np.arange(count)[:, None]) & _testable(labels, fold)
    return held_out[held_out.any(1)]


def _testable(labels: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Whether each example's class also occurs outside its fold."""
    counts = np.zeros((labels.max() + 1, fold.max() + 1), int)
    np.add.at(counts, (labels, fold), 1)
    return counts[labels, fold] < counts.sum(1)[labels]


def fit_scale(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """The s for which softmax(s * scores) has the least weighted log loss, and that loss.

    One positive factor cannot change which class wins. As in Platt's method the targets stop short
    of 0 and 1, so that a few flawless examples do not make for certainty.
    """
    if not len(labels):
        return 1.0, 0.0
    by_class = np.ascontiguousarray(scores.T)
    smoothing = 1 / (len(labels) + 2)
    one_hot = labels == np.arange(len(by_class))[:, None]
    targets = (1 - smoothing) * one_hot + smoothing / len(by_class)
    targets *= weights / weights.sum()

    def loss(scale: float) -> float:
        return -float(np.vdot(targets, np.log(softmax(scale * by_class, axis=0))))

    scale = min(np.geomspace(0.1, 100, 71).tolist(), key=loss)
    return scale, loss(scale)


def probabilities(scores: np.ndarray, classes: np.ndarray, num_classes: int) -> np.ndarray:
    """examples x num_classes from scaled scores for `classes`. Other classes get 0."""
    result = np.zeros((len(scores), num_classes))
    result[:, classes] = softmax(scores.astype(np.float64))
    return result
