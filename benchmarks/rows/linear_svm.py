"""The linear SVM with its search for C, against the same search through LIBLINEAR.

The vectors are random, in the numbers and sizes of CREMA-D's i-vectors and functionals.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.svm import LinearSVC

from benchmarks.harness import Agreement, Bench, Row
from dbnivec.models.svm.classifiers import LinearSvmSettings, train_linear_svm

UTTERANCES, CLASSES, DIMS = 6200, 6, (100, 1958)


def run(bench: Bench) -> Iterator[Row]:
    return (row(bench, dim) for dim in DIMS)


def row(bench: Bench, dim: int) -> Row:
    rng, count, settings = np.random.default_rng(0), bench.scaled(UTTERANCES), LinearSvmSettings()
    labels, speakers = rng.integers(CLASSES, size=2 * count), np.arange(count) % 76
    vectors = rng.normal(0, dim**-0.5, (CLASSES, dim))[labels] + rng.normal(size=(2 * count, dim))
    train, test = np.split(np.float32(vectors / np.sqrt(dim)), 2)

    def our_answers() -> np.ndarray:
        svm = train_linear_svm(train, labels[:count], speakers, CLASSES, settings, 0)
        return svm.probabilities(test).argmax(1)

    def peers_answers() -> np.ndarray:
        svm, folds = LinearSVC(class_weight="balanced", tol=1e-2), GroupKFold(settings.folds)
        search = GridSearchCV(svm, {"C": settings.c}, cv=folds)
        return search.fit(train, labels[:count], groups=speakers).predict(test)

    (ours, found), (peer, theirs) = bench.time(our_answers), bench.time(peers_answers)
    lost = 100 * (np.mean(theirs == labels[count:]) - np.mean(found == labels[count:]))
    work = f"linear SVM, choosing C, {count:,} x {dim:,}"
    return Row(work, "LIBLINEAR", peer, ours, 1.5, Agreement("points lost", lost, 2))
