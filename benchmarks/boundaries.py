"""How near the aligner puts boundaries that are known: `python -m benchmarks.boundaries [HMM]`.

Utterances are spliced from the lone syllables of Debian's gcin-voice. The aligner is trained from
a flat start on splices of half the recordings, and measured on splices of the other half.
Given a recipe's final.hmm, it measures that aligner instead.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from pypinyin import Style
from pypinyin.style import convert

from dbnivec import audio
from dbnivec.features.mfcc import MfccSettings, mfcc
from dbnivec.models.hmm import HmmSettings
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.aligner_training import train_aligner
from dbnivec.tone.text.pinyin import Syllable, inventory

GCIN = Path("/usr/share/gcin-voice/ogg")
SHIFT = 160  # samples

Recording = tuple[Syllable, np.ndarray]


class Splice(NamedTuple):
    mfccs: np.ndarray
    syllables: list[Syllable]
    spans: np.ndarray  # in frames


def recordings(voice: str, step: int = 1) -> list[Recording]:
    """One voice's syllables, cut to where they are within 30 dB of their peak."""
    names = {convert(f"{base}1", Style.BOPOMOFO, True): each for base, each in inventory().items()}
    found = []
    for path in sorted(GCIN.glob(f"*/{voice}.ogg"))[::step]:
        if syllable := names.get(path.parent.name.rstrip("1234")):
            samples = audio.load(path)
            frames = samples[: len(samples) // SHIFT * SHIFT].reshape(-1, SHIFT)
            loud = np.flatnonzero(frames.var(axis=1) >= 1e-3 * frames.var(axis=1).max())
            found.append((syllable, frames[loud[0] : loud[-1] + 1].ravel()))
    return found


def splices(pool: Sequence[Recording], count: int, rng: np.random.Generator) -> Iterator[Splice]:
    """Ten syllables each, with a pause before one in five, in faint noise."""
    for _ in range(count):
        chosen = [pool[index] for index in rng.integers(len(pool), size=10)]
        gaps = rng.integers(10, 40, size=10) * (rng.random(10) < 0.2)
        gaps[0] = rng.integers(10, 40)
        lengths = np.array([len(samples) // SHIFT for _, samples in chosen])
        ends = np.cumsum(gaps + lengths)
        signal = rng.normal(0, 10, (ends[-1] + 30) * SHIFT)
        for (_, samples), end in zip(chosen, ends * SHIFT, strict=True):
            signal[end - len(samples) : end] += samples
        spans = np.column_stack([ends - lengths, ends])
        yield Splice(mfcc(signal, MfccSettings()), [syllable for syllable, _ in chosen], spans)


def errors(aligner: Aligner, tests: Sequence[Splice]) -> np.ndarray:
    """The distance in milliseconds of every syllable's start and end from the true one."""
    found = [aligner.align(each.mfccs, each.syllables).spans - each.spans for each in tests]
    return 10 * np.abs(np.concatenate(found)).ravel()


def measure(
    voices: Sequence[list[Recording]], count: int, aligner: Aligner | None = None
) -> np.ndarray:
    rng = np.random.default_rng(0)
    train = [each for pool in voices for each in splices(pool[::2], count, rng)]
    tests = [each for pool in voices for each in splices(pool[1::2], count // 2, rng)]
    mfccs, transcripts, _ = zip(*train, strict=True)
    return errors(aligner or train_aligner(mfccs, transcripts, HmmSettings())[0], tests)


if __name__ == "__main__":
    given = store.load(Path(sys.argv[1]), Aligner) if sys.argv[1:] else None
    missed_by = measure([recordings("3"), recordings("5")], 200, given)
    for limit in (10, 20, 30):
        print(f"within {limit} ms: {np.mean(missed_by <= limit):.1%} of {len(missed_by)}")
