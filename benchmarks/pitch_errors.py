"""Gross pitch errors of our tracker, Kaldi's and Praat's.

python -m benchmarks.pitch_errors CORPORA
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import soundfile

from benchmarks.voices import RATE, VOICES, add_noise, speak
from dbnivec import audio
from dbnivec.features.mfcc import MfccSettings, num_frames
from dbnivec.features.pitch import PitchSettings, pitch
from dbnivec.kaldi.tables import read_matrices

Signals = list[np.ndarray]
FRAMING, SETTINGS = MfccSettings(), PitchSettings()
GROSS = 0.2  # an error of more than this fraction of the true pitch


def centres(samples: np.ndarray) -> np.ndarray:
    """The middle sample of each MFCC frame."""
    frames = np.arange(num_frames(len(samples), FRAMING))
    return FRAMING.window_size // 2 + FRAMING.window_shift * frames


def ours(signals: Signals) -> Signals:
    return [pitch(samples, FRAMING, SETTINGS)[:, 1] for samples in signals]


def kaldi(signals: Signals, max_f0: float = SETTINGS.max_f0) -> Signals:
    with tempfile.TemporaryDirectory() as folder:
        for key, samples in enumerate(signals):
            soundfile.write(f"{folder}/{key}.wav", samples / max(32768, abs(samples).max()), RATE)
        Path(folder, "wav.scp").write_text("".join(f"{k} {k}.wav\n" for k in range(len(signals))))
        command = ["compute-kaldi-pitch-feats", f"--max-f0={max_f0}", "scp:wav.scp", "ark:f0.ark"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        tracks = [track[:, 1] for _, track in read_matrices(Path(folder, "f0.ark"))]
    pairs = zip(tracks, signals, strict=True)
    return [np.pad(f0, (0, 2), mode="edge")[: len(centres(samples))] for f0, samples in pairs]


def praat_voiced(samples: np.ndarray) -> np.ndarray:
    """Praat's autocorrelation pitch in each frame, or 0 where it finds no voicing."""
    import parselmouth

    sound = parselmouth.Sound(samples.astype(float), RATE)
    track = sound.to_pitch_ac(0.01, SETTINGS.min_f0, pitch_ceiling=SETTINGS.max_f0)
    return np.nan_to_num([track.get_value_at_time(at / RATE) for at in centres(samples)])


def praat(signals: Signals) -> Signals:
    """Praat's pitch, interpolated like the others', so that missed voicing alone is no error."""
    tracks = [praat_voiced(samples) for samples in signals]
    return [np.interp(range(len(f)), np.flatnonzero(f), f[f > 0]) if f.any() else f for f in tracks]


def gross_errors(tracks: Signals, truths: Signals) -> float:
    """Per cent of the truly voiced frames."""
    f0, truth = np.concatenate(tracks), np.concatenate(truths)
    return 100 * float(np.mean(abs(f0[truth > 0] / truth[truth > 0] - 1) > GROSS))


def synthetic(name: str, seeds: range) -> tuple[Signals, Signals]:
    spoken = [speak(VOICES[name], seed) for seed in seeds]
    return [samples for samples, _ in spoken], [f0[centres(f0)] for _, f0 in spoken]


def conditions(corpora: Path, count: int) -> Iterator[tuple[str, Signals, Signals]]:
    """Synthetic voices against their true pitch, and real ones against Praat on the clean audio."""
    for name in VOICES:
        yield f"synthetic: {name}", *synthetic(name, range(count))
    rng = np.random.default_rng(0)
    for corpus in ("aishell3", "commonvoice_zh", "emodb"):
        paths = audio.find_audio(corpora / corpus)
        clean = [audio.load(path) for path in paths[:: len(paths) // count][:count]]
        truths = [praat_voiced(samples) for samples in clean]
        yield corpus, clean, truths
        yield f"{corpus}, noise at 5 dB", [add_noise(each, 5, rng) for each in clean], truths


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="holds aishell3/, commonvoice_zh/ and emodb/")
    parser.add_argument("--count", type=int, default=50, help="utterances a row")
    args = parser.parse_args()
    trackers: dict[str, Callable[[Signals], Signals]] = {
        "dbnivec": ours,
        "Kaldi": kaldi,
        "Kaldi to 400 Hz": lambda signals: kaldi(signals, 400),
        "Praat": praat,
    }
    print("| signal |", " | ".join(trackers), "|\n|---|" + "---:|" * len(trackers))
    for name, signals, truths in conditions(args.corpora, args.count):
        errors = [gross_errors(track(signals), truths) for track in trackers.values()]
        print(f"| {name} |", " | ".join(f"{each:.1f}" for each in errors), "|", flush=True)


if __name__ == "__main__":
    main()
