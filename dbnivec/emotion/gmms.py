"""Stage 3: the UBM, and one GMM for each emotion."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from dbnivec.emotion.data import class_of, classes, supervision
from dbnivec.emotion.features import MFCC
from dbnivec.emotion.systems import EXTERNAL, Exp, dbn_systems, folds_for, ivector_systems
from dbnivec.errors import InputError
from dbnivec.jobs.task import Task
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.models.gmm import train_gmm
from dbnivec.pipeline.archives import with_history, write_history
from dbnivec.pipeline.blocks import matrix_blocks
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.kaldi_models import write_ubm


def ubm_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder("ubm", fold) / "final.dubm"


def emotion_gmm_paths(exp: Exp, fold: Fold) -> dict[int, Path]:
    """By class number, for the classes that the fold has training frames of."""
    present = {class_of(exp, key) for key in exp.keys(MFCC, fold, "train")}
    return {k: exp.folder("emotion_gmms", fold) / f"{k}.dubm" for k in sorted(present)}


def train_gmms(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, set(ivector_systems(exp)) - {EXTERNAL}):
        yield Task(
            f"ubm/{fold.id}",
            partial(_train_ubm, exp, fold),
            inputs=[exp.table(MFCC, fold, "train")],
            outputs=with_history(ubm_path(exp, fold)),
            settings={"ubm": exp.settings.ubm, "seed": fold.seed},
        )
    for fold in folds_for(exp, dbn_systems(exp)):
        yield Task(
            f"emotion_gmms/{fold.id}",
            partial(_train_emotion_gmms, exp, fold),
            inputs=[exp.table(MFCC, fold, "train")],
            outputs=list(emotion_gmm_paths(exp, fold).values()),
            settings={
                "emotion_gmm": exp.settings.emotion_gmm,
                "seed": fold.seed,
                **supervision(exp, fold),
            },
        )


def _train_ubm(exp: Exp, fold: Fold) -> None:
    feats = MatrixTable(exp.table(MFCC, fold, "train"))
    ubm, history = train_gmm(matrix_blocks(feats, feats.__getitem__), exp.settings.ubm, fold.seed)
    write_ubm(ubm_path(exp, fold), ubm)
    write_history(ubm_path(exp, fold), history)


def _train_emotion_gmms(exp: Exp, fold: Fold) -> None:
    feats = MatrixTable(exp.table(MFCC, fold, "train"))
    for k, path in emotion_gmm_paths(exp, fold).items():
        frames = matrix_blocks([key for key in feats if class_of(exp, key) == k], feats.__getitem__)
        try:
            write_ubm(path, train_gmm(frames, exp.settings.emotion_gmm, fold.seed)[0])
        except InputError as error:
            raise InputError(f"[emotion_gmm] for {classes(exp)[k]}: {error}") from None
