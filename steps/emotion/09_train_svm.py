#!/usr/bin/env python3
"""Train a linear SVM on one vector an utterance. C is chosen on held-out training speakers."""

from pathlib import Path

from dbnivec.emotion.classifier import Scaling, train_classifier
from dbnivec.emotion.settings import Settings
from dbnivec.evaluation.plots import embedding
from dbnivec.models.svm.classifiers import LinearSvmSettings
from dbnivec.pipeline.archives import write_sidecar
from dbnivec.pipeline.data import read_labelled_vectors, reads_labels
from dbnivec.pipeline.step import SEED, configured, option, reads, step, writes
from dbnivec.storage import store


@step()
def main(
    data: Path = reads_labels(),
    vectors: Path = reads("an scp of vectors, such as i-vectors"),
    svm: Path = writes("final.svm"),
    standardise: bool = option(False, "scale each column, in place of length normalisation"),
    settings: LinearSvmSettings = configured(Settings, "svm"),
    length_normalisation: bool = configured(Settings),
    seed: int = SEED,
) -> None:
    rows, (_, labels, classes, speakers) = read_labelled_vectors(data, vectors)
    scaling: Scaling = "columns" if standardise else "length" if length_normalisation else None
    store.save(svm, train_classifier(rows, labels, classes, speakers, settings, seed, scaling))
    if not standardise:
        names = [classes[each] for each in labels]
        write_sidecar(svm, plots=[embedding("The first system's training i-vectors", rows, names)])
