"""Stage 9: a control that hears nothing, and the paper's Tables 2 to 6 with this run's figures."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import numpy as np

from dbnivec.evaluation import report
from dbnivec.evaluation.results import Items
from dbnivec.evaluation.tables import Results, Table, accuracy_table, confusion_table
from dbnivec.features.pitch import VOICED
from dbnivec.jobs.task import Task, archive
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import read_history
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import score_task, scores_of
from dbnivec.tone.alignments import Aligned, aligner_path
from dbnivec.tone.classifier import Fusion, dbn_path, read_features, syllable_id, write_scores
from dbnivec.tone.labels import labels_path, tones, transcripts
from dbnivec.tone.systems import CONTROL, DBN_SVM, P_SVM, PAPER, TONES, Exp

PUBLISHED = {"p_svm": "74.42", "pa_svm": "79.96", "dbn_svm": "83.03"}  # Table 6, on 863
CONTOUR_POINTS = 10
PLOTTED_UTTERANCES = 1000


def guess_from_text(exp: Exp) -> Iterator[Task]:
    for fold in exp.folds:
        yield Task(
            f"{CONTROL}/{fold.id}/scores",
            partial(_guess, exp, fold),
            inputs=[labels_path(exp, fold, part) for part in ("train", "test")],
            outputs=archive(scores_of(exp, CONTROL, fold)),
            settings={},
            inline=True,
        )


def _guess(exp: Exp, fold: Fold) -> None:
    """Each tone's share of the toneless syllable in training; for a new one, of all syllables."""
    counts = defaultdict[str, np.ndarray](lambda: np.zeros(len(TONES), np.float32))
    for text in transcripts(exp, fold, "train").values():
        for syllable in text:
            counts[syllable.base][syllable.tone] += 1
    overall = np.sum(list(counts.values()), axis=0)
    shares = {base: own / own.sum() for base, own in counts.items()}
    scores = (
        (key, np.array([shares.get(each.base, overall / overall.sum()) for each in text]))
        for key, text in transcripts(exp, fold, "test").items()
    )
    write_scores(exp, CONTROL, fold, scores)


def score(exp: Exp) -> Iterator[Task]:
    boundaries = "--alignments" if exp.options["alignments"] else "the built-in aligner"
    return score_task(
        exp,
        systems=[CONTROL, *exp.systems],
        baseline=P_SVM,
        items=partial(_items, exp),
        tables=partial(_tables, exp),
        plots=partial(_plots, exp),
        conditions=(
            f"Characters are labelled with {exp.settings.tones} tones, and pinyin as written. "
            f"Boundaries are from {boundaries}. Without per-speaker normalisation."
        ),
        inputs=[
            *(labels_path(exp, *each) for each in exp.parts(exp.folds)),
            *(exp.data / name / "utt2spk" for name in exp.sets),
        ],
    )


def _items(exp: Exp) -> Items:
    texts = {k: v for fold in exp.folds for k, v in transcripts(exp, fold, "test").items()}
    places = [(key, index) for key in sorted(texts) for index in range(len(texts[key]))]
    return Items(
        TONES,
        [syllable_id(*place) for place in places],
        references=[str(texts[key][index].tone) for key, index in places],
        speakers=[exp.utterances[key].speaker for key, _ in places],
        folds=[exp.utt2fold[key] for key, _ in places],
    )


def _tables(exp: Exp, results: Results) -> list[Table]:
    confusions = [
        confusion_table(f"Table {number}: {system}, reference by hypothesis", results, system)
        for number, system in enumerate(PAPER, 3)
        if system in exp.systems
    ]
    title = f"Table 6: recognition rate (WA); {CONTROL} is told the syllable and hears nothing"
    rates = accuracy_table(title, results, list(results["systems"]), "wa", PUBLISHED, "863")
    return [_distribution(exp, results), *confusions, rates]


def _distribution(exp: Exp, results: Results) -> Table:
    counts = {"test set" if "test" in exp.sets else "all folds": list(results["classes"].values())}
    if "train" in exp.sets:
        training = tones(exp, exp.folds[0], "train", list(transcripts(exp, exp.folds[0], "train")))
        counts = {"training set": np.bincount(training, minlength=len(TONES)).tolist()} | counts
    rows = [[name, *(f"{n:,}" for n in (sum(row), *row))] for name, row in counts.items()]
    return Table("Table 2: syllables of each tone", [["", "total", *TONES], *rows])


def _plots(exp: Exp) -> list[report.Plot]:
    """Of the first fold's training speakers."""
    fold = exp.folds[0]
    aligned = Aligned(exp, fold, "train")
    keys = aligned.keys[:: 1 + len(aligned.keys) // PLOTTED_UTTERANCES]
    labels = tones(exp, fold, "train", keys)
    rounds = {"HMM": read_history(aligner_path(exp, fold)).get("log_likelihood", [])}
    plots = [
        _mean_contours(aligned, keys, labels),
        report.curves("Training the aligner", "round", "log-likelihood", rounds),
    ]
    if DBN_SVM in exp.systems:
        history = read_history(dbn_path(exp, fold))
        layers = {f"layer {k}": v for k, v in enumerate(history.get("reconstruction_error", []), 1)}
        losses = {DBN_SVM: history.get("loss", [])}
        features = read_features(exp, DBN_SVM, fold, "train")
        fused = store.load(dbn_path(exp, fold), Fusion)(np.vstack([features[k] for k in keys]))
        names = [f"tone {tone}" for tone in labels]
        plots += [
            report.curves("Pre-training", "epoch", "reconstruction error", layers),
            report.curves("Fine-tuning", "epoch", "loss", losses),
            report.embedding("The DBN's top layer on training data", fused, names),
        ]
    return plots


def _mean_contours(aligned: Aligned, keys: list[str], labels: np.ndarray) -> report.Plot:
    places, contours = (np.arange(CONTOUR_POINTS) + 0.5) / CONTOUR_POINTS, []
    for speech in map(aligned.speech, keys):
        voicing, semitones = speech.pitch[:, 0], 12 * np.log2(speech.pitch[:, 1])
        starts, ends = speech.spans[:, :1], speech.spans[:, 1:]
        frames = (starts + places * (ends - starts)).astype(int)
        contours.append(semitones[frames] - np.median(semitones[voicing > VOICED]))
    stacked = np.concatenate(contours)
    series = {f"tone {k}": (100 * places, stacked[labels == k].mean(0)) for k in np.unique(labels)}
    axes = "per cent of the syllable", "semitones from the utterance's median"
    return report.Plot("Mean pitch contour of each tone", *axes, series)
