"""A synthetic corpus: strings of syllables whose pitch, pace, level and timbre follow a class."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.synthesis import FORMANTS, fricative, nasal, vowel, write_corpus

SPEAKERS, TAKES, SYLLABLES = 4, 12, 5
CONSONANT = 900  # samples
# Pitch against the speaker's own, seconds a vowel, level, spectral tilt.
STYLES = {
    "angry": (1.3, 0.14, 4000, 0.3),
    "happy": (1.4, 0.17, 2500, 0.7),
    "neutral": (1.0, 0.20, 1500, 1.0),
    "sad": (0.9, 0.26, 800, 1.5),
}


def get_corpus(exp: Experiment) -> Path:
    return write_corpus(exp.work / "corpus", _recordings())


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    files = audio_by_stem(folder, r"(voice\d+)_([a-z]+)_\d+", "voice1_sad_00.wav")
    utterances = [named_utterance(path, name[1], label=name[2]) for name, path in files]
    return Corpus("synthetic demo", utterances, note="The audio is synthetic.")


def _recordings() -> Iterator[tuple[str, np.ndarray]]:
    rng = np.random.default_rng(0)
    for speaker, label, take in product(range(SPEAKERS), STYLES, range(TAKES)):
        pitch, seconds, level, tilt = STYLES[label] * rng.lognormal(0, [0.08, 0.1, 0.25, 0.2])
        f0, sounds = (110 + 15 * speaker) * pitch, []
        for number, name in enumerate(rng.choice(list(FORMANTS), SYLLABLES)):
            glide = np.geomspace(*rng.uniform(0.9, 1.1, 2), int(seconds * SAMPLE_RATE))
            formants = np.multiply(FORMANTS[name], 1 + 0.02 * speaker)
            consonant = nasal(CONSONANT, f0) if number % 2 else fricative(CONSONANT, 5000, rng)
            sounds += [consonant, vowel(f0 * glide, formants, tilt)]
        samples = np.pad(level * np.concatenate(sounds), SAMPLE_RATE // 10)
        yield (
            f"voice{speaker + 1}_{label}_{take:02d}.wav",
            samples + rng.normal(0, 20, len(samples)),
        )
