"""A synthetic corpus: strings of a few Mandarin syllables, with tones drawn at random."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np

from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.synthesis import write_corpus
from dbnivec.tone.synthesis import speak
from dbnivec.tone.text import syllables

VOICES = (105, 190, 130, 220, 120, 200)  # in Hz
TEST_SPEAKERS = ("voice5", "voice6")
TAKES, MOST_SYLLABLES = 24, 12
BASES = ("ma", "mi", "mo", "ba", "bi", "bu", "de", "du", "sha", "she", "shu", "xi")


def get_corpus(exp: Experiment) -> Path:
    return write_corpus(exp.work / "corpus", _files())


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    texts = read_list(folder / "text")
    files = audio_by_stem(folder, r"(voice\d+)_\d+", "voice1_00.wav")
    found = [named_utterance(path, name[1], text=texts[path.stem]) for name, path in files]
    train = [each for each in found if each.speaker not in TEST_SPEAKERS]
    test = [each for each in found if each.speaker in TEST_SPEAKERS]
    return Corpus("synthetic demo", train, test, note="The audio is synthetic.")


def _files() -> Iterator[tuple[str, np.ndarray | str]]:
    rng, lines = np.random.default_rng(0), []
    for (speaker, f0), take in product(enumerate(VOICES, 1), range(TAKES)):
        bases = rng.choice(BASES, 1 + take % MOST_SYLLABLES)
        key = f"voice{speaker}_{take:02d}"
        text = " ".join(f"{base}{rng.integers(1, 6)}" for base in bases)
        lines.append(f"{key} {text}\n")
        yield f"{key}.wav", speak(syllables(text), f0, rng)[0]
    yield "text", "".join(lines)
