#!/usr/bin/env python3
"""Pack the three models of `best`, for 11_export.py."""

from dataclasses import replace
from pathlib import Path

from dbnivec.emotion.best import read_best_system
from dbnivec.emotion.recogniser import Recogniser
from dbnivec.emotion.settings import Settings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.speech import SpeechDetector
from dbnivec.pipeline.step import configured, reads, step, writes
from dbnivec.storage import store


@step(light=True)
def main(
    network: Path = reads("final.net"),
    functionals_svm: Path = reads("functionals.svm"),
    supervectors_svm: Path = reads("supervectors.svm"),
    recogniser: Path = writes("final.recogniser"),
    mfcc: MfccSettings = configured(Settings),
    detector: SpeechDetector = configured(Settings),
) -> None:
    system, classes = read_best_system(network, functionals_svm, supervectors_svm)
    system = replace(system, detector=detector)
    store.save(recogniser, Recogniser(classes, mfcc, (system,), detector))
