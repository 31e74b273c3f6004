"""A corpus of IEMOCAP's size and class balance, spliced from CREMA-D.

Its ten "speakers" are disjoint groups of actors. Clips recur, but only within a speaker and class.
It measures time and memory; an accuracy on it says nothing about IEMOCAP.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import cycle
from pathlib import Path

import numpy as np
import soundfile

from dbnivec import audio, files
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance, wav_entry, write_data_dir

UTTERANCES, HOURS, SPEAKERS = 5531, 6.9, 10
CLASSES = {"angry": 1103, "happy": 1636, "neutral": 1708, "sad": 1084}


def build(cremad: Path, data: Path, count: int) -> None:
    """Write `count` utterances as 16-bit WAVs beside `data`, and then `data`, their data dir."""
    rng = np.random.default_rng(0)
    seconds = rng.gamma(2, 2, count) + 0.5  # IEMOCAP's turns are mostly short, with a long tail
    seconds *= HOURS * 3600 / UTTERANCES / seconds.mean()
    ends = np.cumsum(list(CLASSES.values())) * count / UTTERANCES
    classes, speakers = (
        np.searchsorted(ends, np.arange(count), "right"),
        np.arange(count) % SPEAKERS,
    )
    clips = _clips(cremad)
    wavs = data.with_name("wav")
    wavs.mkdir(parents=True, exist_ok=True)
    utterances = []
    for number, label in enumerate(CLASSES):
        for speaker in range(SPEAKERS):
            sources = clips[speaker, label[:3].upper()]
            if not sources:
                raise InputError(f"{cremad}: CREMA-D's audio is not all here; check --corpora")
            chosen = np.flatnonzero((classes == number) & (speakers == speaker))
            rng.shuffle(sources)
            for index, samples in zip(chosen, _splice(sources, seconds[chosen]), strict=True):
                path = wavs / f"s{speaker}-{index:04}.wav"
                soundfile.write(path, samples, audio.SAMPLE_RATE)
                utterances.append(Utterance(path.stem, f"s{speaker}", wav_entry(path), label=label))
    with files.atomic(data) as partial:
        write_data_dir(partial, utterances)


def _clips(cremad: Path) -> dict[tuple[int, str], list[Path]]:
    clips = defaultdict(list)
    for path in audio.find_audio(cremad):
        actor, _, emotion, _ = path.stem.split("_")
        clips[int(actor) % SPEAKERS, emotion].append(path)
    return clips


def _splice(sources: list[Path], seconds: np.ndarray) -> Iterator[np.ndarray]:
    """Play the sources in a loop, and cut that into pieces of the given lengths."""
    clips = map(cache(audio.load), cycle(sources))
    tape = np.zeros(0, np.float32)
    for length in np.rint(seconds * audio.SAMPLE_RATE).astype(int):
        while len(tape) < length:
            tape = np.append(tape, next(clips))
        yield np.rint(tape[:length]).clip(-32768, 32767).astype(np.int16)
        tape = tape[length:]
