"""The system `pretrained`: a linear SVM on the embeddings of a pre-trained speech encoder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.emotion.classifier import classifier_path, standardised_svm
from dbnivec.emotion.data import supervision
from dbnivec.emotion.features import MFCC, audio_frontend
from dbnivec.emotion.systems import PRETRAINED, Exp, folds_for
from dbnivec.errors import InputError
from dbnivec.features.encoder import EncoderSettings, embedding
from dbnivec.jobs.task import Task, archive
from dbnivec.models.svm.classifiers import LinearSvm
from dbnivec.pipeline import store, streams
from dbnivec.pipeline.archives import stack_vectors, write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import scores_of

ENCODER = "encoder"


@dataclass(frozen=True)
class PretrainedSystem:
    encoder: EncoderSettings  # a bundle names the encoder, but does not hold its weights
    svm: LinearSvm

    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        vector = embedding(samples, self.encoder)
        if len(vector) != self.svm.weights.shape[1]:
            raise InputError(f"{self.encoder.model}: is not the encoder of training; restore it")
        return self.svm.probabilities(vector[None])[0]


def encode(exp: Exp) -> Iterator[Task]:
    if PRETRAINED in exp.systems:
        folder = _local_model(exp)
        weights = sorted(path for path in folder.iterdir() if path.is_file()) if folder else []
        for task in streams.shard_tasks(exp, _frontend(exp)):
            yield replace(task, inputs=[*task.inputs, *weights])


def list_embeddings(exp: Exp) -> Iterator[Task]:
    if PRETRAINED in exp.systems:
        yield from streams.table_tasks(exp, _frontend(exp))


def _frontend(exp: Exp) -> streams.Frontend:
    settings = exp.settings.encoder
    return audio_frontend(
        exp,
        [ENCODER],
        lambda samples: [embedding(samples, settings, exp.device)],
        {"encoder": settings, "device": exp.device},
    )


def _local_model(exp: Exp) -> Path | None:
    folder = Path(exp.settings.encoder.model)
    return folder.resolve() if folder.is_dir() else None


def model_files(exp: Exp, fold: Fold) -> list[Path]:
    return [classifier_path(exp, PRETRAINED, fold)]


def load_system(exp: Exp, fold: Fold) -> PretrainedSystem:
    name = str(_local_model(exp) or exp.settings.encoder.model)
    svm = store.load(classifier_path(exp, PRETRAINED, fold), LinearSvm)
    return PretrainedSystem(replace(exp.settings.encoder, model=name), svm)


def train_pretrained(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, {PRETRAINED} & set(exp.systems)):
        yield Task(
            f"{PRETRAINED}/{fold.id}/svm",
            partial(_train, exp, fold),
            inputs=[exp.table(stream, fold, "train") for stream in (MFCC, ENCODER)],
            outputs=model_files(exp, fold),
            settings={"svm": exp.settings.svm, "seed": fold.seed, **supervision(exp, fold)},
        )


def _train(exp: Exp, fold: Fold) -> None:
    keys = exp.keys(MFCC, fold, "train")
    vectors = stack_vectors([exp.table(ENCODER, fold, "train")], keys)
    svm = standardised_svm(exp, vectors, keys, fold.seed)
    store.save(classifier_path(exp, PRETRAINED, fold), svm)


def score_pretrained(exp: Exp) -> Iterator[Task]:
    for fold in exp.folds if PRETRAINED in exp.systems else []:
        tables = [exp.table(stream, fold, "test") for stream in (MFCC, ENCODER)]
        yield Task(
            f"{PRETRAINED}/{fold.id}/scores",
            partial(_score, exp, fold),
            inputs=[*model_files(exp, fold), *tables],
            outputs=archive(scores_of(exp, PRETRAINED, fold)),
            settings={},
        )


def _score(exp: Exp, fold: Fold) -> None:
    keys = exp.keys(MFCC, fold, "test")
    vectors = stack_vectors([exp.table(ENCODER, fold, "test")], keys)
    svm = load_system(exp, fold).svm
    scores = svm.probabilities(vectors).astype(np.float32) if keys else vectors
    write_table(scores_of(exp, PRETRAINED, fold), zip(keys, scores, strict=True))
