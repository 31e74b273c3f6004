#!/usr/bin/env python3
"""Pack an i-vector system with its front end, for 11_export.py."""

from pathlib import Path

import numpy as np

from dbnivec.emotion.classifier import Classifier
from dbnivec.emotion.network import FrameNetwork, read_posterior_model
from dbnivec.emotion.recogniser import IvectorSystem, Recogniser
from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.features.frontend import FrontendSettings, frame_features
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.speech import SpeechDetector
from dbnivec.kaldi.datadir import read_waves
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.data import read_utterances, reads_audio, reads_features
from dbnivec.pipeline.step import CHANNEL, configured, reads, step, writes
from dbnivec.storage import store
from dbnivec.storage.kaldi_models import read_extractor


@step(light=True)
def main(
    data: Path = reads_audio(),
    feats: Path = reads_features("the training features, to check that the front end gives them"),
    model: Path = reads("final.dubm or final.dbn"),
    extractor: Path = reads("final.ie"),
    svm: Path = reads("final.svm"),
    recogniser: Path = writes("final.recogniser"),
    channel: int | None = CHANNEL,
    mfcc: MfccSettings = configured(Settings),
    frontend: FrontendSettings = configured(Settings),
    normalise: bool = configured(Settings, "stats.normalise"),
    detector: SpeechDetector = configured(Settings),
) -> None:
    table = Table(feats)
    first = [each for each in read_utterances(data) if each.id in table][:1]
    for each, samples in read_waves(first, int(mfcc.sample_frequency), channel):
        ours, theirs = frame_features(samples, mfcc, frontend)[0], table[each.id]
        if ours.shape != theirs.shape or not np.allclose(ours, theirs, atol=0.01):
            raise InputError(
                f"{feats}: are not the features that these settings give for new audio, so the "
                "system cannot be exported; train it on our MFCCs, with given_features = false"
            )
    source, classifier = read_posterior_model(model), store.load(svm, Classifier)
    normalise &= isinstance(source, FrameNetwork)
    system = IvectorSystem(mfcc, frontend, source, normalise, read_extractor(extractor), classifier)
    store.save(recogniser, Recogniser(classifier.classes, mfcc, (system,), detector))
