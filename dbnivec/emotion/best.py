"""The system `best` as tasks: its features, its three models, and its scores."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.emotion.best_model import (
    BestSystem,
    SupervectorSvm,
    cepstral_frames,
    fused,
    supervector,
    train_network,
)
from dbnivec.emotion.classifier import standardised_svm, svm_for
from dbnivec.emotion.data import class_of, classes, supervision
from dbnivec.emotion.features import MFCC, audio_frontend
from dbnivec.emotion.systems import BEST, Exp, folds_for
from dbnivec.features.functionals import functionals
from dbnivec.features.voice import voice_frames
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.models.convnets.voice_net import VoiceNet
from dbnivec.models.gmm import train_gmm
from dbnivec.models.svm.classifiers import LinearSvm
from dbnivec.pipeline import store, streams
from dbnivec.pipeline.archives import stack_vectors, with_history, write_history, write_table
from dbnivec.pipeline.blocks import matrix_blocks
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import scores_of

VOICE, FUNCTIONALS = "voice", "functionals"


def describe_voices(exp: Exp) -> Iterator[Task]:
    if BEST in exp.systems:
        yield from streams.shard_tasks(exp, _frontend(exp))


def list_voices(exp: Exp) -> Iterator[Task]:
    if BEST in exp.systems:
        yield from streams.table_tasks(exp, _frontend(exp))


def _frontend(exp: Exp) -> streams.Frontend:
    def compute(samples: np.ndarray) -> list[np.ndarray]:
        frames = voice_frames(samples)
        return [frames, functionals(frames)]

    return audio_frontend(exp, [VOICE, FUNCTIONALS], compute, {})


def model_files(exp: Exp, fold: Fold) -> list[Path]:
    names = "final.net", "functionals.svm", "supervectors.svm"
    return [exp.folder(BEST, fold) / name for name in names]


def load_system(exp: Exp, fold: Fold) -> BestSystem:
    network, first, second = model_files(exp, fold)
    return BestSystem(
        store.load(network, VoiceNet),
        store.load(first, LinearSvm),
        store.load(second, SupervectorSvm),
    )


def train_best(exp: Exp) -> Iterator[Task]:
    settings = exp.settings.best
    for fold in folds_for(exp, {BEST} & set(exp.systems)):
        network, first, second = model_files(exp, fold)
        used, frames, vectors = (exp.table(s, fold, "train") for s in (MFCC, VOICE, FUNCTIONALS))
        common = {"seed": fold.seed, **supervision(exp, fold)}
        yield Task(
            f"{BEST}/{fold.id}/network",
            partial(_train_network, exp, fold, frames, network),
            inputs=[used, frames],
            outputs=with_history(network),
            settings={"best.network": settings.network, "device": exp.device, **common},
        )
        yield Task(
            f"{BEST}/{fold.id}/functionals",
            partial(_train_on_functionals, exp, fold, vectors, first),
            inputs=[used, vectors],
            outputs=[first],
            settings={"svm": exp.settings.svm, **common},
        )
        yield Task(
            f"{BEST}/{fold.id}/supervectors",
            partial(_train_on_supervectors, exp, fold, frames, second),
            inputs=[used, frames],
            outputs=[second],
            settings={"best.ubm": settings.ubm, "svm": exp.settings.svm, **common},
        )


def _train_network(exp: Exp, fold: Fold, frames: Path, output: Path) -> None:
    keys, table = exp.keys(MFCC, fold, "train"), MatrixTable(frames)
    network, history = train_network(
        lambda index: table[keys[index]],
        np.array([class_of(exp, key) for key in keys]),
        len(classes(exp)),
        exp.settings.best.network,
        fold.seed,
        exp.device,
    )
    store.save(output, network)
    write_history(output, history)


def _train_on_functionals(exp: Exp, fold: Fold, vectors: Path, output: Path) -> None:
    keys = exp.keys(MFCC, fold, "train")
    store.save(output, standardised_svm(exp, stack_vectors([vectors], keys), keys, fold.seed))


def _train_on_supervectors(exp: Exp, fold: Fold, frames: Path, output: Path) -> None:
    keys, table = exp.keys(MFCC, fold, "train"), MatrixTable(frames)
    blocks = matrix_blocks(keys, lambda key: cepstral_frames(table[key]))
    ubm, _ = train_gmm(blocks, exp.settings.best.ubm, fold.seed)
    vectors = np.array([supervector(ubm, cepstral_frames(table[key])) for key in keys])
    store.save(output, SupervectorSvm(ubm, svm_for(exp, vectors, keys, fold.seed)))


def score_best(exp: Exp) -> Iterator[Task]:
    for fold in exp.folds if BEST in exp.systems else []:
        tables = [exp.table(stream, fold, "test") for stream in (MFCC, VOICE, FUNCTIONALS)]
        opinions, scores = exp.folder(BEST, fold) / "opinions.scp", scores_of(exp, BEST, fold)
        yield Task(
            f"{BEST}/{fold.id}/scores",
            partial(_score, exp, fold, opinions, scores),
            inputs=[*model_files(exp, fold), *tables],
            outputs=[*archive(opinions), *archive(scores)],
            settings={},
        )


def _score(exp: Exp, fold: Fold, opinions: Path, scores: Path) -> None:
    system, keys = load_system(exp, fold), exp.keys(MFCC, fold, "test")
    frames = MatrixTable(exp.table(VOICE, fold, "test"))
    vectors = stack_vectors([exp.table(FUNCTIONALS, fold, "test")], keys)
    found = {key: system.opinions(frames[key], row) for key, row in zip(keys, vectors, strict=True)}
    write_table(opinions, found.items())
    write_table(scores, ((key, fused(each)) for key, each in found.items()))
