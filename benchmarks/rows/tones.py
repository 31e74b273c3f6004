"""Training all three tone classifiers at the size of the 863 corpus, against a time allowance.

Common Voice's syllables are repeated, with a little noise, to make up the count. That serves to
measure time and memory, not accuracy.
"""

import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from benchmarks.harness import Agreement, Bench, Row
from benchmarks.syllables import sample, train_and_test
from dbnivec.models.dbn.network import Examples, finetune
from dbnivec.models.dbn.rbm import pretrain
from dbnivec.models.standardiser import Standardiser
from dbnivec.models.svm.classifiers import calibration_speakers, train_rbf_svm
from dbnivec.tone.classifier import ToneDbn
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import TONES, TrainingSyllables

SYLLABLES, PROSODIC = 526_165, 42
SETTINGS = Settings()
JITTER = 0.1  # of each feature's standard deviation


def run(bench: Bench) -> Iterator[Row]:
    real = sample(train_and_test(bench)[0], bench.scaled(SYLLABLES))
    noise = np.random.default_rng(0).standard_normal(real.features.shape, np.float32)
    syllables = real._replace(features=real.features + JITTER * real.features.std(0) * noise)

    def in_a_fresh_process() -> float:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(train_all, syllables).result()

    seconds, gigabytes = bench.time(in_a_fresh_process)
    work = f"P-SVM, PA-SVM and DBN-SVM, {len(real.tones):,} syllables"
    check = Agreement("peak memory in GB", gigabytes, 8)
    yield Row(work, "none; the time allowed", 3600 * bench.scale, seconds, 1, check)


def train_all(syllables: TrainingSyllables) -> float:
    """Trains what stages 7 and 8 do, and returns this process's peak memory in GB."""
    features, tones, speakers = syllables
    for vectors in (features[:, :PROSODIC], features):
        train_rbf_svm(vectors, tones, speakers, len(TONES), SETTINGS.svm, 0)
    _train_dbn_svm(syllables)
    _train_dbn_svm(syllables.where(~calibration_speakers(tones, speakers, 0)))  # its twin
    # Not getrusage, whose figure starts from the parent's.
    (kibibytes,) = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e9


def _train_dbn_svm(syllables: TrainingSyllables) -> None:
    features, tones, speakers = syllables
    standardise = Standardiser.fit([features])
    examples = Examples(standardise(features), tones)
    stack, _ = pretrain([examples.inputs], SETTINGS.pretrain, 0)
    dbn, _ = finetune(stack, [examples], len(TONES), SETTINGS.finetune, 0)
    top = ToneDbn(standardise, dbn)(features)
    train_rbf_svm(top, tones, speakers, len(TONES), SETTINGS.svm, 0, calibrate=False)
