#!/usr/bin/env python3
"""Pack a tone system with its front end and its aligner, for 10_export.py."""

from pathlib import Path

from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import PitchSettings
from dbnivec.features.prosody import ProsodyConstants
from dbnivec.features.speech import SpeechDetector
from dbnivec.pipeline.step import configured, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.classifier import Classifier
from dbnivec.tone.pretrained import EncoderModel
from dbnivec.tone.recogniser import Recogniser, SvmSystem
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import TONES


@step(light=True)
def main(
    aligner: Path = reads("final.hmm"),
    model: Path = reads("final.svm, the final.net of `best`, or the final.head of `pretrained`"),
    recogniser: Path = writes("final.recogniser"),
    mlps: Path | None = reads("half0.mlps, if the SVM takes articulatory features"),
    tones: str = configured(Settings),
    mfcc: MfccSettings = configured(Settings),
    pitch: PitchSettings = configured(Settings),
    detector: SpeechDetector = configured(Settings),
) -> None:
    system: SvmSystem | ContourModel | EncoderModel
    if model.suffix == ".net":
        system = store.load(model, ContourModel)
    elif model.suffix == ".head":
        system = store.load(model, EncoderModel)
    else:
        articulation = store.load(mlps, Articulation) if mlps else None
        system = SvmSystem(articulation, store.load(model, Classifier), ProsodyConstants())
    hmm = store.load(aligner, Aligner)
    store.save(recogniser, Recogniser(TONES, tones, mfcc, pitch, hmm, system, detector))
