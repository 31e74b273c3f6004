"""A linear SVM on one vector an utterance, such as a length-normalised i-vector."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from dbnivec.models.svm.classifiers import LinearSvm, LinearSvmSettings, train_linear_svm

Scaling = Literal["length", "columns"] | None
LEAST_DEVIATION = 1e-3  # so that a column which is constant in training cannot decide later


def length_normalise(ivectors: np.ndarray, centre: np.ndarray | None) -> np.ndarray:
    """Onto the unit sphere around `centre`; without one, unchanged."""
    if centre is None:
        return ivectors
    centred = ivectors - centre
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-20)


@dataclass(frozen=True)
class Classifier:
    """What final.svm holds."""

    centre: np.ndarray | None
    svm: LinearSvm
    classes: tuple[str, ...]  # empty in format 1, where they are the corpus's in sorted order

    def probabilities(self, ivectors: np.ndarray) -> np.ndarray:
        return self.svm.probabilities(length_normalise(ivectors, self.centre)).astype(np.float32)


def train_classifier(
    vectors: np.ndarray,
    labels: np.ndarray,
    classes: Sequence[str],
    speakers: Sequence[str],
    settings: LinearSvmSettings,
    seed: int,
    scaling: Scaling,
) -> Classifier:
    """An SVM that is trained on standardised `columns` takes raw ones afterwards."""
    centre = vectors.mean(axis=0) if scaling == "length" else None
    scales = np.float32(1)
    if scaling == "columns":
        scales = 1 / (vectors.std(0, np.float64) + LEAST_DEVIATION).astype(np.float32)
    scaled = length_normalise(vectors, centre) * scales
    svm = train_linear_svm(scaled, labels, speakers, len(classes), settings, seed)
    return Classifier(centre, replace(svm, weights=svm.weights * scales), tuple(classes))
