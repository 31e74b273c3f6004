"""Stage 8, beyond the paper: the system `best`, a network over each syllable's contours."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.features.mfcc import mfcc
from dbnivec.features.pitch import pitch
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.datadir import read_waves
from dbnivec.pipeline import store
from dbnivec.pipeline.archives import with_history, write_history
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.scoring import scores_of
from dbnivec.tone.alignments import Aligned, Speech
from dbnivec.tone.best.augment import jitter, perturb_audio
from dbnivec.tone.best.contours import Contours, sample_contours
from dbnivec.tone.best.model import ContourModel, train_contour_model
from dbnivec.tone.classifier import write_scores
from dbnivec.tone.features import frame_seconds
from dbnivec.tone.labels import labels_path, transcripts
from dbnivec.tone.systems import BEST, Exp, folds_for


def model_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder(BEST, fold) / "final.net"


def train_best(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, [BEST]):
        yield Task(
            f"{BEST}/{fold.id}/network",
            partial(_train, exp, fold),
            inputs=[*Aligned.files(exp, fold, "train"), labels_path(exp, fold, "train")],
            outputs=with_history(model_path(exp, fold)),
            settings={"best": exp.settings.best, "seed": fold.seed, "device": exp.device},
        )


def _train(exp: Exp, fold: Fold) -> None:
    aligned, texts = Aligned(exp, fold, "train"), transcripts(exp, fold, "train")
    utterances = [exp.utterances[key] for key in aligned.keys]
    rate, rng = int(exp.settings.mfcc.sample_frequency), np.random.default_rng(fold.seed)
    versions, keys = [], []
    for each, samples in read_waves(utterances, rate, exp.options["channel"]):
        versions.append(list(_versions(exp, aligned.speech(each.id), samples, rng)))
        keys.append(each.id)
    copies = [Contours.joined(copy) for copy in zip(*versions, strict=True)]
    del versions
    syllables = [each for key in keys for each in texts[key]]
    model, history = train_contour_model(
        copies,
        syllables,
        frame_seconds(exp.settings.mfcc),
        exp.settings.best,
        fold.seed,
        exp.device,
    )
    store.save(model_path(exp, fold), model)
    write_history(model_path(exp, fold), history)


def _versions(
    exp: Exp, speech: Speech, samples: np.ndarray, rng: np.random.Generator
) -> Iterator[Contours]:
    """An utterance's contours as recorded, and then from each perturbed copy of its audio."""
    framing, shift = exp.settings.mfcc, frame_seconds(exp.settings.mfcc)
    yield sample_contours(speech.mfccs, speech.pitch, speech.spans, shift).halved()
    padded = np.pad(samples, (0, framing.window_size))  # so that a faster copy still has a frame
    for _ in range(exp.settings.best.copies):
        copy, speed = perturb_audio(padded, int(framing.sample_frequency), rng)
        track, spans = pitch(copy, framing, exp.settings.pitch), jitter(speech.spans / speed, rng)
        # Durations stay as spoken: a higher voice is no faster.
        yield sample_contours(mfcc(copy, framing), track, spans, shift * speed).halved()


def classify_best(exp: Exp) -> Iterator[Task]:
    for fold in exp.folds if BEST in exp.systems else []:
        yield Task(
            f"{BEST}/{fold.id}/scores",
            partial(_classify, exp, fold),
            inputs=[model_path(exp, fold), *Aligned.files(exp, fold, "test")],
            outputs=archive(scores_of(exp, BEST, fold)),
            settings={},
        )


def _classify(exp: Exp, fold: Fold) -> None:
    model, aligned = store.load(model_path(exp, fold), ContourModel), Aligned(exp, fold, "test")
    scores = ((key, model.probabilities(aligned.speech(key))) for key in aligned.keys)
    write_scores(exp, BEST, fold, scores)
