"""The usual emotion baseline: openSMILE's 6,373 ComParE functionals and LibSVM's linear SVM.

`python -m benchmarks.compare_svm WORK` scores it on the audio and folds of a finished emotion
run, beside that run's systems. Features and labels are cached in WORK/exp/compare/.
"""

import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from dbnivec.emotion.data import class_of, classes
from dbnivec.emotion.features import MFCC
from dbnivec.emotion.results import scored_items
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.errors import InputError, reported
from dbnivec.evaluation.results import summarise
from dbnivec.evaluation.tables import Table, accuracy_table
from dbnivec.kaldi.datadir import read_waves
from dbnivec.pipeline.archives import stack_vectors, write_table
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.scoring import scores_of

NAME = "ComParE"
COSTS = [1e-4, 1e-3, 1e-2]


@cache
def _smile() -> Any:
    try:
        import opensmile
    except ImportError:
        raise InputError("openSMILE is missing; pip install 'dbnivec[peers]'") from None
    return opensmile.Smile(opensmile.FeatureSet.ComParE_2016, opensmile.FeatureLevel.Functionals)


def features(samples: np.ndarray) -> np.ndarray:
    """By the call that returns a plain array, which spares openSMILE the cost of pandas."""
    wave = np.clip(samples / FULL_SCALE, -1, 1 - 1 / FULL_SCALE)  # it converts to 16 bits
    return np.nan_to_num(_smile()(wave, SAMPLE_RATE).ravel())


def classify(
    train: np.ndarray, labels: list[int], speakers: list[str], test: np.ndarray
) -> np.ndarray:
    """With C chosen on training speakers. On these features LibSVM beats dbnivec's own SVM."""
    scaler = StandardScaler().fit(train)
    train, test = (scaler.transform(each).clip(-5, 5) for each in (train, test))
    svm = SVC(kernel="precomputed", class_weight="balanced")
    search = GridSearchCV(svm, {"C": COSTS}, scoring="balanced_accuracy", cv=GroupKFold(3))
    return search.fit(train @ train.T, labels, groups=speakers).predict(test @ train.T)


def compare(work: Path) -> dict[str, Any]:
    """As results.json, for the first seed, with gains over ComParE."""
    exp = Experiment.load(work.resolve())
    items, table = scored_items(exp), exp.dir / "compare" / "feats.scp"
    folds = [fold for fold in exp.folds if fold.seed == exp.folds[0].seed]
    if not table.exists():
        waves = read_waves(list(exp.utterances.values()), SAMPLE_RATE, exp.options["channel"])
        write_table(table, ((each.id, features(samples)) for each, samples in waves))

    def answers() -> Iterator[tuple[str, np.ndarray]]:
        for fold in folds:
            train, test = (exp.keys(MFCC, fold, part) for part in ("train", "test"))
            found = classify(
                stack_vectors([table], train),
                [class_of(exp, key) for key in train],
                [exp.utterances[key].speaker for key in train],
                stack_vectors([table], test),
            )
            yield from zip(test, np.eye(len(classes(exp)))[found], strict=True)

    if not (scores := table.with_name("scores.scp")).exists():
        write_table(scores, answers())
    tables = {name: [scores_of(exp, name, fold) for fold in folds] for name in exp.systems}
    pooled = {
        name: {folds[0].seed: stack_vectors(scps, items.ids)}
        for name, scps in ({NAME: [scores]} | tables).items()
    }
    return summarise(items, pooled, NAME)


if __name__ == "__main__":
    with reported("compare_svm"):
        if len(sys.argv) != 2:
            sys.exit(__doc__)
        results = compare(Path(sys.argv[1]))
        table = accuracy_table(f"Against {NAME}", results, list(results["systems"]), "ua", {}, "")
        print(Table(table.title, [row[:-1] for row in table.rows]).markdown())  # no paper to quote
