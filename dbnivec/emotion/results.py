"""Stage 10: decision-level fusion, and the paper's Tables 1 to 3 with this run's figures."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from dbnivec.emotion import best
from dbnivec.emotion.data import classes
from dbnivec.emotion.features import MFCC
from dbnivec.emotion.ivectors import extractor_path, ivectors_path
from dbnivec.emotion.network import network_path, stack_path
from dbnivec.emotion.systems import (
    BASELINE,
    BEST,
    PAPER,
    Exp,
    dbn_systems,
    ivector_systems,
    members,
)
from dbnivec.evaluation import report
from dbnivec.evaluation.results import Items
from dbnivec.evaluation.tables import Results, Table, accuracy_table, recall_table
from dbnivec.jobs.task import Task, archive
from dbnivec.pipeline.archives import read_history, stack_vectors, write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import score_task, scores_of

# WA / UA on IEMOCAP, as printed in the paper's Tables 1 and 3.
PUBLISHED = {
    "ivector": "56.4 / 57.5",
    "dbn": "56.7 / 58.1",
    "dbn_top2": "57.2 / 58.6",
    "dbn_top4": "56.6 / 57.9",
    "dbn_top8": "56.8 / 58.1",
    "dbn_smooth2": "57.1 / 58.4",
    "dbn_smooth4": "57.0 / 58.3",
    "dbn_smooth7": "56.6 / 58.2",
    "dbn_smooth10": "56.4 / 57.8",
    "dbn_top2+dbn_smooth2": "57.6 / 58.9",
    "dbn_top2+dbn_smooth4": "58.0 / 59.3",
    "dbn_top2+dbn_smooth7": "58.1 / 59.6",
    "dbn_top2+dbn_smooth10": "58.1 / 59.5",
}


def fusion(class_scores: Sequence[np.ndarray]) -> np.ndarray:
    """The systems' class scores, with equal weight."""
    return np.mean(class_scores, axis=0)


def fuse(exp: Exp) -> Iterator[Task]:
    for system in exp.systems:
        for fold in exp.folds if members(system)[1:] else []:
            yield Task(
                f"{system}/{fold.id}/scores",
                partial(_fuse, exp, system, fold),
                inputs=[scores_of(exp, member, fold) for member in members(system)],
                outputs=archive(scores_of(exp, system, fold)),
                settings={},
                inline=True,
            )


def _fuse(exp: Exp, system: str, fold: Fold) -> None:
    keys = exp.keys(MFCC, fold, "test")
    scores = [stack_vectors([scores_of(exp, member, fold)], keys) for member in members(system)]
    write_table(scores_of(exp, system, fold), zip(keys, fusion(scores), strict=True))


def score(exp: Exp) -> Iterator[Task]:
    conditions = "Without per-speaker normalisation."
    if exp.settings.speaker_normalisation:
        conditions = "With per-speaker normalisation of the MFCCs, for the i-vector systems."
    return score_task(
        exp,
        systems=exp.systems,
        baseline=BASELINE,
        items=partial(scored_items, exp),
        tables=_tables,
        plots=partial(_plots, exp),
        conditions=conditions,
        inputs=[
            exp.dir / "utt2fold",
            *(exp.data / name / file for name in exp.sets for file in ("utt2label", "utt2spk")),
        ],
    )


def scored_items(exp: Exp) -> Items:
    ids = sorted({key for fold in exp.folds for key in exp.keys(MFCC, fold, "test")})
    return Items(
        classes(exp),
        ids,
        references=[str(exp.utterances[key].label) for key in ids],
        speakers=[exp.utterances[key].speaker for key in ids],
        folds=[exp.utt2fold[key] for key in ids],
    )


def _tables(results: Results) -> list[Table]:
    def accuracies(title: str, systems: list[str]) -> list[Table]:
        table = accuracy_table(title, results, systems, "ua", PUBLISHED, "IEMOCAP (WA / UA)")
        return [table] if systems else []

    papers = [system for system in results["systems"] if system in PAPER]
    return [
        *accuracies("Table 1: single systems", [each for each in papers if "+" not in each]),
        recall_table("Table 2: accuracy of each class", results),
        *accuracies("Table 3: decision-level fusion", [each for each in papers if "+" in each]),
        *accuracies("Beyond the paper", [each for each in results["systems"] if each not in PAPER]),
    ]


def _plots(exp: Exp) -> list[report.Plot]:
    """Of the first fold."""
    fold, plots = exp.folds[0], []
    if dbns := dbn_systems(exp):
        errors = read_history(stack_path(exp, fold)).get("reconstruction_error", [])
        layers = {f"layer {number}": curve for number, curve in enumerate(errors, 1)}
        losses = {s: read_history(network_path(exp, s, fold)).get("loss", []) for s in dbns}
        plots += [
            report.curves("Pre-training", "epoch", "reconstruction error", layers),
            report.curves("Fine-tuning", "epoch", "loss", losses),
        ]
    if systems := ivector_systems(exp):
        histories = {system: read_history(extractor_path(exp, system, fold)) for system in systems}
        gains = {system: each.get("log_likelihood", []) for system, each in histories.items()}
        keys = exp.keys(MFCC, fold, "train")
        ivectors = stack_vectors([ivectors_path(exp, systems[0], fold, "train")], keys)
        labels = [str(exp.utterances[key].label) for key in keys]
        plots += [
            report.curves("EM for T", "iteration", "log-likelihood gain", gains),
            report.embedding(f"Training i-vectors of {systems[0]}", ivectors, labels),
        ]
    if BEST in exp.systems:
        losses = {BEST: read_history(best.model_files(exp, fold)[0]).get("loss", [])}
        plots.append(report.curves("The network of best", "epoch", "loss", losses))
    return plots
