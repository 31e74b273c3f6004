#!/usr/bin/env python3
"""For `best`: train a UBM, and a linear SVM on the whitened statistics under it."""

from pathlib import Path

import numpy as np

from dbnivec.emotion.best import RELEVANCE, SupervectorSvm, cepstral_frames, supervector
from dbnivec.emotion.settings import Settings
from dbnivec.features.voice import VoiceConstants
from dbnivec.models.gmm import GmmSettings, train_gmm
from dbnivec.models.svm.classifiers import LinearSvmSettings, train_linear_svm
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.blocks import matrix_blocks
from dbnivec.pipeline.data import read_labels, reads_features, reads_labels
from dbnivec.pipeline.step import SEED, configured, step, writes
from dbnivec.storage import store


@step()
def main(
    data: Path = reads_labels(),
    frames: Path = reads_features("the frames of 02_describe_voices.py"),
    model: Path = writes("supervectors.svm"),
    ubm: GmmSettings = configured(Settings, "best.ubm"),
    svm: LinearSvmSettings = configured(Settings),
    seed: int = SEED,
) -> None:
    def cepstra(key: str) -> np.ndarray:
        return cepstral_frames(table[key], VoiceConstants())

    table = Table(frames)
    keys, labels, classes, speakers = read_labels(data, table)
    gmm, _ = train_gmm(matrix_blocks(keys, cepstra), ubm, seed)
    vectors = np.array([supervector(gmm, cepstra(key), RELEVANCE) for key in keys])
    trained = train_linear_svm(vectors, labels, speakers, len(classes), svm, seed)
    store.save(model, SupervectorSvm(gmm, RELEVANCE, trained))
