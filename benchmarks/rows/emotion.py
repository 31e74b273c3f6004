"""Labelling WAV files with the shipped `emotion`, against openSMILE's ComParE and a linear SVM.

Both sides are timed in this process, after start-up.
"""

from collections.abc import Iterator

import numpy as np

import dbnivec
from benchmarks import compare_svm
from benchmarks.harness import Agreement, Bench, Row
from dbnivec import audio
from dbnivec.kaldi.datadir import read_data_dir, read_waves, source_files
from dbnivec.models.svm.classifiers import LinearSvmSettings, train_linear_svm
from dbnivec.storage.bundle import NO_SPEECH

EVERY = 10  # of the workload's files
LEAST_SECONDS = 3  # they are cut at random, so a shorter one may be only a pause


def run(bench: Bench) -> Iterator[Row]:
    waves = read_waves(read_data_dir(bench.data())[::EVERY])
    utterances = [each for each, wave in waves if len(wave) >= LEAST_SECONDS * audio.SAMPLE_RATE]
    files = [source_files(each)[0] for each in utterances]
    model = dbnivec.load("emotion")
    model.predict(files[0])  # compiles
    compare_svm.features(audio.load(files[0]))

    ours, answers = bench.time(lambda: [model.predict(file) for file in files])
    peer, vectors = bench.time(
        lambda: np.array([compare_svm.features(audio.load(f)) for f in files])
    )
    classes, labels = np.unique([each.label for each in utterances], return_inverse=True)
    speakers = [each.speaker for each in utterances]
    svm = train_linear_svm(vectors, labels, speakers, len(classes), LinearSvmSettings((1.0,)), 0)
    peer += bench.time(lambda: svm.probabilities(vectors))[0]

    unlabelled = np.mean([answer["label"] == NO_SPEECH for answer in answers])
    check = Agreement("share of files left unlabelled", float(unlabelled), 0.01)
    yield Row("labelling emotions", "openSMILE ComParE + SVM", peer, ours, 2, check)
