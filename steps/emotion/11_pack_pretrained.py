#!/usr/bin/env python3
"""Pack the SVM of `pretrained` with its encoder's name, for 11_export.py."""

from pathlib import Path

from dbnivec.emotion.classifier import Classifier
from dbnivec.emotion.pretrained import PretrainedSystem
from dbnivec.emotion.recogniser import Recogniser
from dbnivec.emotion.settings import Settings
from dbnivec.features.encoder import EncoderSettings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.speech import SpeechDetector
from dbnivec.models.whisper import Whisper
from dbnivec.pipeline.step import configured, reads, step, writes
from dbnivec.storage import store


@step(light=True)
def main(
    svm: Path = reads("final.svm"),
    recogniser: Path = writes("final.recogniser"),
    small_encoder: Path | None = reads("a final.encoder, in place of the one in the settings"),
    encoder: EncoderSettings = configured(Settings),
    mfcc: MfccSettings = configured(Settings),
    detector: SpeechDetector = configured(Settings),
) -> None:
    classifier = store.load(svm, Classifier)
    chosen = store.load(small_encoder, Whisper) if small_encoder else encoder.located()
    system = PretrainedSystem(chosen, classifier.svm, detector)
    store.save(recogniser, Recogniser(classifier.classes, mfcc, (system,), detector))
