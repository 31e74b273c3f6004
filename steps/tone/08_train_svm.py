#!/usr/bin/env python3
"""Train an RBF SVM on the syllables' features, or on a DBN's top layer over them."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dbnivec.models.standardiser import Standardiser
from dbnivec.models.svm.classifiers import (
    RbfSvm,
    RbfSvmSettings,
    calibration_speakers,
    train_rbf_svm,
)
from dbnivec.pipeline.archives import write_sidecar
from dbnivec.pipeline.step import DEVICE, SEED, configured, option, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.classifier import Classifier, ToneDbn
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import TONES, TrainingSyllables, reads_labels

APPROXIMATE = 'The SVMs are approximations; svm.solver = "exact" gives LibSVM\'s solution.'


@step()
def main(
    data: Path = reads("a data dir", "utt2spk"),
    labels: Path = reads_labels(),
    features: list[Path] = reads("scps of syllables x features, to stand side by side"),
    svm: Path = writes("final.svm, which holds any DBN too"),
    dbn: Path | None = reads("final.dbn"),
    calibration_dbn: Path | None = reads("its twin from 07_train_dbn.py --hold-out"),
    standardise: bool = option(
        False, "without a DBN, scale the features to suit the default gamma"
    ),
    settings: RbfSvmSettings = configured(Settings, "svm"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    def train(on: TrainingSyllables, transform: ToneDbn | Standardiser | None) -> RbfSvm:
        vectors = transform(on.features) if transform else on.features
        calibrate = not calibration_dbn
        return train_rbf_svm(
            vectors, on.tones, on.speakers, len(TONES), settings, seed, device, calibrate
        )

    syllables = TrainingSyllables.read(data, labels, features)
    transform: ToneDbn | Standardiser | None = None
    if dbn:
        transform = store.load(dbn, ToneDbn)
    elif standardise:
        transform = scaler(syllables.features)
    model = train(syllables, transform)
    if calibration_dbn:  # the DBN itself was tuned on every speaker, and would flatter the SVM
        held_out = calibration_speakers(syllables.tones, syllables.speakers, seed)
        twin_dbn, unseen = store.load(calibration_dbn, ToneDbn), syllables.where(held_out)
        twin = train(syllables.where(~held_out), twin_dbn)
        model = replace(model, scale=twin.fitted_scale(twin_dbn(unseen.features), unseen.tones))
    store.save(svm, Classifier(transform, model))
    write_sidecar(svm, notes=[] if settings.is_exact(len(syllables.tones)) else [APPROXIMATE])


def scaler(features: np.ndarray) -> Standardiser:
    """All columns weigh the same, and their variances add up to 1 / gamma."""
    unit = Standardiser.fit([features])
    return replace(
        unit, deviation=unit.deviation * (RbfSvmSettings.gamma * features.shape[1]) ** 0.5
    )
