"""Stages 7 and 8: the DBN that fuses the features (section 3), and the three SVMs (Fig. 3)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.models.dbn.network import Dbn, Examples, finetune
from dbnivec.models.dbn.rbm import pretrain
from dbnivec.models.standardiser import Standardiser
from dbnivec.models.svm.classifiers import RbfSvm, train_rbf_svm
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import with_history, write_history, write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import scores_of
from dbnivec.tone.articulation import fitted_to
from dbnivec.tone.labels import labels_path, speakers_digest, tones
from dbnivec.tone.syllable_features import ARTICULATION, PROSODY, features_path
from dbnivec.tone.systems import ARTICULATORY, DBN_SVM, PAPER, TONES, Exp, folds_for

LEAST_DEVIATION = 0.01  # a feature that hardly varies in training is not blown up


@dataclass(frozen=True)
class Fusion:
    """What final.dbn holds."""

    standardise: Standardiser
    dbn: Dbn

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The high-level tone features: the top layer's activities."""
        return self.dbn.hidden(self.standardise(features))


@dataclass(frozen=True)
class Classifier:
    """What final.svm holds. Its inputs all lie within [-1, 1] as they come, as gamma 0.2 needs."""

    fusion: Fusion | None
    svm: RbfSvm

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """syllables x tones."""
        vectors = self.fusion(features) if self.fusion else features
        return self.svm.probabilities(vectors).astype(np.float32)


def dbn_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder(DBN_SVM, fold) / "final.dbn"


def classifier_path(exp: Exp, system: str, fold: Fold) -> Path:
    return exp.folder(system, fold) / "final.svm"


def _tables(exp: Exp, system: str, fold: Fold, part: str) -> list[Path]:
    kinds = [PROSODY, ARTICULATION] if system in ARTICULATORY else [PROSODY]
    return [features_path(exp, kind, fold, part) for kind in kinds]


def read_features(exp: Exp, system: str, fold: Fold, part: str) -> dict[str, np.ndarray]:
    """By utterance: syllables x 42, or x 61."""
    tables = [MatrixTable(path) for path in _tables(exp, system, fold, part)]
    return {key: np.hstack([table[key] for table in tables]) for key in tables[0]}


def train_dbns(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, [DBN_SVM]):
        yield Task(
            f"{DBN_SVM}/{fold.id}/dbn",
            partial(_train_dbn, exp, fold),
            inputs=[*_tables(exp, DBN_SVM, fold, "train"), labels_path(exp, fold, "train")],
            outputs=with_history(dbn_path(exp, fold)),
            settings={
                "pretrain": exp.settings.pretrain,
                "finetune": exp.settings.finetune,
                "seed": fold.seed,
                "device": exp.device,
            },
        )


def _train_dbn(exp: Exp, fold: Fold) -> None:
    utterances = read_features(exp, DBN_SVM, fold, "train")
    features = np.concatenate(list(utterances.values()))
    standardise = Standardiser.fit([features], LEAST_DEVIATION)
    examples = Examples(standardise(features), tones(exp, fold, "train", list(utterances)))
    stack, errors = pretrain([examples.inputs], exp.settings.pretrain, fold.seed, exp.device)
    settings = fitted_to(len(features), exp.settings.finetune)
    dbn, losses = finetune(stack, [examples], len(TONES), settings, fold.seed, exp.device)
    store.save(dbn_path(exp, fold), Fusion(standardise, dbn))
    write_history(dbn_path(exp, fold), errors | losses)


def train_svms(exp: Exp) -> Iterator[Task]:
    for system in PAPER:
        for fold in folds_for(exp, [system]):
            yield Task(
                f"{system}/{fold.id}/svm",
                partial(_train_svm, exp, system, fold),
                inputs=[
                    *_tables(exp, system, fold, "train"),
                    labels_path(exp, fold, "train"),
                    *([dbn_path(exp, fold)] if system == DBN_SVM else []),
                ],
                outputs=[classifier_path(exp, system, fold)],
                settings={
                    "svm": exp.settings.svm,
                    "seed": fold.seed,
                    "device": exp.device,
                    **speakers_digest(exp, fold),
                },
            )


def _train_svm(exp: Exp, system: str, fold: Fold) -> None:
    utterances = read_features(exp, system, fold, "train")
    features = np.concatenate(list(utterances.values()))
    fusion = store.load(dbn_path(exp, fold), Fusion) if system == DBN_SVM else None
    svm = train_rbf_svm(
        fusion(features) if fusion else features,
        tones(exp, fold, "train", list(utterances)),
        [exp.utterances[key].speaker for key, rows in utterances.items() for _ in rows],
        len(TONES),
        exp.settings.svm,
        fold.seed,
        exp.device,
    )
    store.save(classifier_path(exp, system, fold), Classifier(fusion, svm))


def classify(exp: Exp) -> Iterator[Task]:
    for system in filter(PAPER.__contains__, exp.systems):
        for fold in exp.folds:
            yield Task(
                f"{system}/{fold.id}/scores",
                partial(_classify, exp, system, fold),
                inputs=[classifier_path(exp, system, fold), *_tables(exp, system, fold, "test")],
                outputs=archive(scores_of(exp, system, fold)),
                settings={},
                inline=True,
            )


def _classify(exp: Exp, system: str, fold: Fold) -> None:
    classifier = store.load(classifier_path(exp, system, fold), Classifier)
    utterances = read_features(exp, system, fold, "test").items()
    write_scores(exp, system, fold, ((key, classifier.probabilities(x)) for key, x in utterances))


def syllable_id(key: str, index: int) -> str:
    return f"{key}-{index:03d}"


def write_scores(
    exp: Exp, system: str, fold: Fold, scores: Iterable[tuple[str, np.ndarray]]
) -> None:
    """From syllables x tones for each utterance, a vector for each syllable."""
    rows = ((syllable_id(key, k), row) for key, matrix in scores for k, row in enumerate(matrix))
    write_table(scores_of(exp, system, fold), rows)
