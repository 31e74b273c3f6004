"""How an emotion bundle's UA holds up when its test audio is changed.

usage: python -m benchmarks.emotion_model BUNDLE DATA_DIR
The data dir should hold speakers that the bundle was not trained on.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import soxr
from scipy import signal
from sklearn.metrics import balanced_accuracy_score

import dbnivec
from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.errors import reported
from dbnivec.kaldi.datadir import read_data_dir, read_waves

RNG = np.random.default_rng(0)
TELEPHONE = signal.butter(4, [300, 3400], "bandpass", fs=SAMPLE_RATE, output="sos")


def telephone(wave: np.ndarray) -> np.ndarray:
    narrow = soxr.resample(signal.sosfilt(TELEPHONE, wave), SAMPLE_RATE, 8000)
    return soxr.resample(narrow, 8000, SAMPLE_RATE)


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "none": lambda wave: wave,
    "20 dB quieter, after 2 s of silence": lambda wave: np.pad(wave / 10, (2 * SAMPLE_RATE, 0)),
    "bright: treble 15 dB above bass": lambda wave: signal.lfilter([0.5, -0.35], 1, wave),
    "dull: treble 15 dB below bass": lambda wave: signal.lfilter([0.3], [1, -0.7], wave),
    "white noise at an SNR of 20 dB": lambda wave: wave + RNG.normal(0, wave.std() / 10, len(wave)),
    "telephone band, 300 to 3,400 Hz": telephone,
}


def main(bundle: str, data: str) -> None:
    model, references, labels = dbnivec.load(bundle), [], defaultdict(list)
    for each, samples in read_waves(read_data_dir(Path(data)), SAMPLE_RATE):
        if each.label in model.classes:
            references.append(each.label)
            for name, change in CHANGES.items():
                labels[name].append(model.predict(change(samples / FULL_SCALE))["label"])
    print("| change to the audio | UA |\n|---|---|")
    for name, found in labels.items():
        print(f"| {name} | {100 * balanced_accuracy_score(references, found):.1f} |")


if __name__ == "__main__":
    with reported("emotion_model"):
        if len(sys.argv) != 3:
            sys.exit(__doc__)
        main(*sys.argv[1:])
