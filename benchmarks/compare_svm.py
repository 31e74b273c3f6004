"""The usual emotion baseline: openSMILE's 6,373 ComParE functionals and LibSVM's linear SVM.

`python -m benchmarks.compare_svm WORK` scores it on the audio and folds of a finished emotion
run, against that run's systems. It leaves, in WORK/exp/compare/, feats.scp for `--vectors` and
ComParE.tsv for `dbnivec compare`.
"""

import sys
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.errors import InputError, reported
from dbnivec.evaluation import comparison
from dbnivec.evaluation.prediction_files import read_systems, speakers_of
from dbnivec.evaluation.predictions import read_items, write_items
from dbnivec.evaluation.results import Answers
from dbnivec.kaldi.datadir import read_waves
from dbnivec.pipeline.archives import read_vector_table, write_table
from dbnivec.pipeline.data import read_labelled_vectors, read_utterances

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
    train: np.ndarray, labels: np.ndarray, speakers: list[str], test: np.ndarray
) -> np.ndarray:
    """With C chosen on training speakers. On these features LibSVM beats dbnivec's own SVM."""
    scaler = StandardScaler().fit(train)
    train, test = (scaler.transform(each).clip(-5, 5) for each in (train, test))
    svm = SVC(kernel="precomputed", class_weight="balanced")
    search = GridSearchCV(svm, {"C": COSTS}, scoring="balanced_accuracy", cv=GroupKFold(3))
    return search.fit(train @ train.T, labels, groups=speakers).predict(test @ train.T)


def predict(work: Path) -> Path:
    """Writes both files, and returns that of the predictions."""
    folder, items = work.resolve() / "exp/compare", read_items(work / "exp/items.tsv")
    waves = read_waves(read_utterances(work / "data/all"))
    write_table(scp := folder / "feats.scp", ((u.id, features(samples)) for u, samples in waves))
    hypotheses: dict[str, str] = {}
    for fold in set(items["fold"]):
        train, known = read_labelled_vectors(work / "data/folds" / fold / "train", scp)
        keys = [key for key, own in zip(items["id"], items["fold"], strict=True) if own == fold]
        found = classify(train, known.labels, known.speakers, read_vector_table(scp, keys)[1])
        hypotheses |= {key: known.classes[each] for key, each in zip(keys, found, strict=True)}
    columns = {name: items[name] for name in ("id", "reference", "speaker")}
    write_items(
        path := folder / f"{NAME}.tsv", columns | {"hypothesis": map(hypotheses.get, items["id"])}
    )
    return path


def compare(work: Path) -> dict[str, Any]:
    """The figures of `dbnivec compare`."""
    systems = read_systems([predict(work), work])
    answers = Answers.of({name: each.runs for name, each in systems.items()})
    return comparison.compare(answers, speakers_of(list(systems.values())), NAME, "ua")


if __name__ == "__main__":
    with reported("compare_svm"):
        if len(sys.argv) != 2:
            sys.exit(__doc__)
        print(comparison.comparison_table(compare(Path(sys.argv[1])), "utterance").markdown())
