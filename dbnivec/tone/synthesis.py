"""Synthetic Mandarin for the demo and the tests: noise for consonants, and vowels with tones."""

from collections.abc import Sequence

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.pipeline.synthesis import FORMANTS, fricative, nasal, vowel
from dbnivec.tone.text.pinyin import INITIALS, Syllable

# Chao Yuen Ren's pitch levels, 1 to 5, through each tone.
LEVELS = {0: (2.5, 2), 1: (5, 5), 2: (3, 3.3, 5), 3: (2, 1, 1.5), 4: (5, 4, 1)}
SEMITONES_A_LEVEL = 2.0
SONORANTS = "mnlryw"


def speak(
    syllables: Sequence[Syllable], f0: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Samples in a voice around `f0` Hz, and each syllable's start and end in seconds."""
    pieces = []
    for number, syllable in enumerate(syllables):
        pause = rng.uniform(0.15, 0.3) if number == 0 or rng.random() < 0.1 else 0
        pieces += [np.zeros(int(pause * SAMPLE_RATE)), _syllable(syllable, f0, rng)]
    times = np.cumsum([len(piece) for piece in pieces]).reshape(-1, 2) / SAMPLE_RATE
    samples = np.pad(3000 * np.concatenate(pieces), (0, SAMPLE_RATE // 5))
    return samples + rng.normal(0, 15, len(samples)), times


def _syllable(syllable: Syllable, f0: float, rng: np.random.Generator) -> np.ndarray:
    length = int((0.18 if syllable.tone else 0.1) * rng.lognormal(0, 0.15) * SAMPLE_RATE)
    levels = rng.normal(LEVELS[syllable.tone or 0], 0.45)
    contour = np.interp(np.linspace(0, len(levels) - 1, length), range(len(levels)), levels)
    hertz = f0 * 2 ** ((contour - 3) * SEMITONES_A_LEVEL / 12)
    colour = next((letter for letter in "aoeui" if letter in syllable.final), "i")
    formants = np.multiply(FORMANTS[colour], (f0 / 130) ** 0.15)
    final = vowel(hertz, formants.tolist()) * rng.lognormal(0, 0.15)
    return np.concatenate([_initial(syllable.initial, hertz[0], rng), final])


def _initial(initial: str, f0: float, rng: np.random.Generator) -> np.ndarray:
    """A hum, or a band of noise whose place tells the consonants apart."""
    length = int(rng.uniform(0.05, 0.08) * SAMPLE_RATE)
    if not initial:
        return np.zeros(0)
    if initial in SONORANTS:
        return nasal(length, f0)
    return fricative(length, 1000 + 6000 * INITIALS.index(initial) / len(INITIALS), rng)
