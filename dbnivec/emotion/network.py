"""Stages 5 and 6: pre-training one stack of RBMs a fold, and fine-tuning it for each variant."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.emotion.data import classes
from dbnivec.emotion.features import MFCC
from dbnivec.emotion.frame_labels import emotions_path, posteriors_path, targets
from dbnivec.emotion.gmms import ubm_path
from dbnivec.emotion.systems import Exp, dbn_systems, folds_for
from dbnivec.errors import InputError
from dbnivec.jobs.task import Task
from dbnivec.kaldi.objects import read_int_vector
from dbnivec.kaldi.posterior import read_posterior
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.models.dbn.network import Dbn, Examples, finetune
from dbnivec.models.dbn.rbm import Stack, pretrain
from dbnivec.models.standardiser import Standardiser
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import with_history, write_history
from dbnivec.pipeline.blocks import Arrays, Spool, gathered, matrix_blocks
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.kaldi_models import read_ubm


@dataclass(frozen=True)
class Pretrained:
    standardise: Standardiser
    stack: Stack


@dataclass(frozen=True)
class FrameNetwork:
    """What final.dbn holds."""

    standardise: Standardiser
    dbn: Dbn

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """h_d: frames x components."""
        return self.dbn.posteriors(self.standardise(frames))


def load_network(path: Path) -> FrameNetwork:
    return store.load(path, FrameNetwork)


def stack_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder("pretrain", fold) / "final.rbms"


def network_path(exp: Exp, system: str, fold: Fold) -> Path:
    return exp.folder(system, fold) / "final.dbn"


def pretrain_stacks(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, dbn_systems(exp)):
        yield Task(
            f"pretrain/{fold.id}",
            partial(_pretrain, exp, fold),
            inputs=[exp.table(MFCC, fold, "train")],
            outputs=with_history(stack_path(exp, fold)),
            settings={"pretrain": exp.settings.pretrain, "seed": fold.seed, "device": exp.device},
        )


def _pretrain(exp: Exp, fold: Fold) -> None:
    feats = MatrixTable(exp.table(MFCC, fold, "train"))
    standardise = Standardiser.fit(feats.values())
    frames = matrix_blocks(feats, lambda key: standardise(feats[key]))
    stack, history = pretrain(frames, exp.settings.pretrain, fold.seed, exp.device)
    store.save(stack_path(exp, fold), Pretrained(standardise, stack))
    write_history(stack_path(exp, fold), history)


def finetune_networks(exp: Exp) -> Iterator[Task]:
    """A task for each fold and variant."""
    jobs = {
        f"{system}/{fold.id}/finetune": (system, fold)
        for system in dbn_systems(exp)
        for fold in folds_for(exp, [system])
    }
    for name, (system, fold) in jobs.items():
        yield Task(
            name,
            partial(_finetune, exp, system, fold),
            inputs=[
                exp.table(MFCC, fold, "train"),
                stack_path(exp, fold),
                posteriors_path(exp, fold),
                emotions_path(exp, fold, dbn_systems(exp)[system].smooth),
            ],
            outputs=with_history(network_path(exp, system, fold)),
            settings={
                "finetune": exp.settings.finetune,
                "classes": len(classes(exp)),
                "seed": fold.seed,
                "device": exp.device,
            },
        )


def _finetune(exp: Exp, system: str, fold: Fold) -> None:
    start = store.load(stack_path(exp, fold), Pretrained)
    examples = Spool(training_examples(exp, system, fold, start.standardise), Examples)
    dbn, history = finetune(
        start.stack, examples, len(classes(exp)), exp.settings.finetune, fold.seed, exp.device
    )
    store.save(network_path(exp, system, fold), FrameNetwork(start.standardise, dbn))
    write_history(network_path(exp, system, fold), history)


def training_examples(exp: Exp, system: str, fold: Fold, standardise: Callable) -> Iterator[Arrays]:
    variant, components = dbn_systems(exp)[system], len(read_ubm(ubm_path(exp, fold)).weights)
    feats = MatrixTable(exp.table(MFCC, fold, "train"))
    emotions = MatrixTable(emotions_path(exp, fold, variant.smooth), decode=read_int_vector)
    dense = partial(read_posterior, num_components=components)
    posteriors = MatrixTable(posteriors_path(exp, fold), decode=dense)

    def read(key: str) -> Arrays:
        frames = feats[key]
        labels, soft = (table.get(key, frames[:0]) for table in (emotions, posteriors))
        if not len(frames) == len(labels) == len(soft):
            raise InputError(
                f"{key}: expected {len(frames)} frames of labels and of posteriors, found "
                f"{len(labels)} and {len(soft)}; run stage 4 again"
            )
        return standardise(frames), labels, targets(soft, variant)

    return gathered(feats, read)
