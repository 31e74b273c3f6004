"""Whether the tone DBN overtakes its input features as the training set grows.

usage: python -m benchmarks.tone_learning_curve WORK
WORK is a finished run of egs/commonvoice_zh. Each size takes that share of every speaker's
sentences. The aligner and the articulatory MLPs stay those of the whole set.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from dbnivec.cli.new import ROOT
from dbnivec.errors import reported
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.storage import store
from dbnivec.tone.classifier import Classifier
from dbnivec.tone.syllables import TrainingSyllables

EVERY = (16, 8, 4, 2, 1)  # one sentence in so many
EXACT_EVERY = 4  # LibSVM runs up to this size


def step(name: str, *words: object) -> None:
    command = [sys.executable, ROOT / "steps/tone" / name, *words]
    subprocess.run(list(map(str, command)), check=True)


def main(work: Path) -> None:
    exp, data = work / "exp", work / "data/folds/test"
    train, test = (
        [exp / f"{kind}/test/{part}.scp" for kind in ("prosody", "articulation")]
        for part in ("train", "test")
    )
    scored = TrainingSyllables.read(data / "test", exp / "labels/test/test.txt", test)
    texts = list(read_list(exp / "align/test/well_aligned.txt").items())
    print("| training syllables | SVM | pa_svm | dbn_svm | DBN's gain |\n|---:|---|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as folder:
        labels, dbn, svm = (Path(folder, name) for name in ("labels", "final.dbn", "final.svm"))

        def accuracy(*options: object) -> float:
            step("08_train_svm.py", *options, data / "train", labels, *train, svm)
            answers = store.load(svm, Classifier).probabilities(scored.features).argmax(1)
            return 100 * float(np.mean(answers == scored.tones))

        for every in EVERY:
            write_list(labels, dict(texts[::every]))
            count = sum(len(text.split()) for _, text in texts[::every])
            step("07_train_dbn.py", data / "train", labels, *train, dbn)
            for solver in ["approximate", "exact"][: 1 + (every >= EXACT_EVERY)]:
                plain, deep = (accuracy("--solver", solver, *x) for x in ([], ["--dbn", dbn]))
                figures = f"{plain:.1f} | {deep:.1f} | {deep - plain:+.1f}"
                print(f"| {count:,} | {solver} | {figures} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    with reported("tone_learning_curve"):
        main(parser.parse_args().work)
