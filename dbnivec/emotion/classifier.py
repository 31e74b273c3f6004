"""Stage 9: a linear SVM on length-normalised i-vectors."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.emotion.data import class_of, classes, supervision
from dbnivec.emotion.features import MFCC
from dbnivec.emotion.ivectors import ivectors_path
from dbnivec.emotion.systems import Exp, folds_for, ivector_systems
from dbnivec.jobs.task import Task, archive
from dbnivec.models.svm.classifiers import LinearSvm, train_linear_svm
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import stack_vectors, write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import scores_of

LEAST_DEVIATION = 1e-3  # so that a column which is constant in training cannot decide later


def length_normalise(ivectors: np.ndarray, centre: np.ndarray | None) -> np.ndarray:
    """Onto the unit sphere around `centre`; without one, unchanged."""
    if centre is None:
        return ivectors
    centred = ivectors - centre
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-20)


@dataclass(frozen=True)
class Classifier:
    centre: np.ndarray | None
    svm: LinearSvm

    def probabilities(self, ivectors: np.ndarray) -> np.ndarray:
        return self.svm.probabilities(length_normalise(ivectors, self.centre)).astype(np.float32)


def classifier_path(exp: Exp, system: str, fold: Fold) -> Path:
    return exp.folder(system, fold) / "final.svm"


def train_svms(exp: Exp) -> Iterator[Task]:
    for system in ivector_systems(exp):
        for fold in folds_for(exp, [system]):
            yield Task(
                f"{system}/{fold.id}/svm",
                partial(_train, exp, system, fold),
                inputs=[ivectors_path(exp, system, fold, "train")],
                outputs=[classifier_path(exp, system, fold)],
                settings={
                    "svm": exp.settings.svm,
                    "length_normalisation": exp.settings.length_normalisation,
                    "seed": fold.seed,
                    **supervision(exp, fold),
                },
            )


def _train(exp: Exp, system: str, fold: Fold) -> None:
    keys = exp.keys(MFCC, fold, "train")
    ivectors = stack_vectors([ivectors_path(exp, system, fold, "train")], keys)
    centre = ivectors.mean(axis=0) if exp.settings.length_normalisation else None
    svm = svm_for(exp, length_normalise(ivectors, centre), keys, fold.seed)
    store.save(classifier_path(exp, system, fold), Classifier(centre, svm))


def svm_for(exp: Exp, vectors: np.ndarray, keys: Sequence[str], seed: int) -> LinearSvm:
    labels = np.array([class_of(exp, key) for key in keys])
    speakers = [exp.utterances[key].speaker for key in keys]
    return train_linear_svm(vectors, labels, speakers, len(classes(exp)), exp.settings.svm, seed)


def standardised_svm(exp: Exp, vectors: np.ndarray, keys: Sequence[str], seed: int) -> LinearSvm:
    """For the systems beyond the paper. Trained on standardised columns, it takes raw ones."""
    scales = 1 / (vectors.std(0, np.float64) + LEAST_DEVIATION).astype(np.float32)
    svm = svm_for(exp, vectors * scales, keys, seed)
    return replace(svm, weights=svm.weights * scales)


def classify(exp: Exp) -> Iterator[Task]:
    for system in ivector_systems(exp):
        for fold in exp.folds:
            yield Task(
                f"{system}/{fold.id}/scores",
                partial(_classify, exp, system, fold),
                inputs=[
                    classifier_path(exp, system, fold),
                    ivectors_path(exp, system, fold, "test"),
                ],
                outputs=archive(scores_of(exp, system, fold)),
                settings={},
                inline=True,
            )


def _classify(exp: Exp, system: str, fold: Fold) -> None:
    keys = exp.keys(MFCC, fold, "test")
    ivectors = stack_vectors([ivectors_path(exp, system, fold, "test")], keys)
    classifier = store.load(classifier_path(exp, system, fold), Classifier)
    scores = classifier.probabilities(ivectors) if keys else ivectors
    write_table(scores_of(exp, system, fold), zip(keys, scores, strict=True))
