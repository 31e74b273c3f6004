"""Stages 1 and 2: the corpus and its folds, then MFCCs and pitch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, mfcc
from dbnivec.features.pitch import PitchSettings, pitch
from dbnivec.jobs.task import Task
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline import streams
from dbnivec.pipeline.prepare import data_task, find_corpus
from dbnivec.pipeline.speech import require_speech
from dbnivec.tone.systems import Exp

MFCC, PITCH = "mfcc", "pitch"


def frame_features(
    samples: np.ndarray, framing: MfccSettings, tracking: PitchSettings
) -> tuple[np.ndarray, np.ndarray]:
    """frames x cepstra, and frames x (voicing, F0). Raises NoSpeech."""
    track = pitch(samples, framing, tracking)
    require_speech(samples, framing, voicing=track[:, 0])
    return mfcc(samples, framing), track


def frame_seconds(framing: MfccSettings) -> float:
    """As in Kaldi, frame t stands for the time from t to t + 1 of these."""
    return framing.window_shift / framing.sample_frequency


def prepare_data(exp: Exp) -> Iterator[Task]:
    corpus = find_corpus(exp, "text")

    def audio_only(utterances: Sequence[Utterance]) -> list[Utterance]:
        if not all(each.wav for each in utterances):
            raise InputError(f"{corpus.name}: has features but no audio, which pitch needs; add it")
        return [replace(each, feats=None, vad=None) for each in utterances]

    train, test = audio_only(corpus.utterances), corpus.test and audio_only(corpus.test)
    return data_task(exp, replace(corpus, utterances=train, test=test))


def compute_features(exp: Exp) -> Iterator[Task]:
    return streams.shard_tasks(exp, _frontend(exp))


def list_features(exp: Exp) -> Iterator[Task]:
    return streams.table_tasks(exp, _frontend(exp))


def survey_audio(exp: Exp) -> Iterator[Task]:
    return streams.survey_task(exp, _frontend(exp))


def _frontend(exp: Exp) -> streams.Frontend:
    framing, tracking = exp.settings.mfcc, exp.settings.pitch
    read = streams.from_audio(
        lambda samples: frame_features(samples, framing, tracking),
        int(framing.sample_frequency),
        exp.options["channel"],
    )
    return streams.Frontend([MFCC, PITCH], read, {"mfcc": framing, "pitch": tracking})
