"""A corpus's syllables in files: their labels, their features and their scores."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dbnivec.errors import InputError
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.data import column
from dbnivec.pipeline.scores import write_scores
from dbnivec.pipeline.step import reads
from dbnivec.tone.text.pinyin import Syllable, read_syllable

TONES = ("0", "1", "2", "3", "4")  # 0 is the neutral tone


def reads_labels() -> Any:
    return reads("the utterances and their syllables: lines such as `utt1 ni2 hao3`")


def read_labels(path: Path) -> dict[str, list[Syllable]]:
    """In the order of their ids."""
    lines = sorted(read_list(path).items())
    return {key: [read_syllable(word) for word in line.split()] for key, line in lines}


def side_by_side(tables: Sequence[Table], key: str) -> np.ndarray:
    """syllables x the features of all the tables."""
    parts = [table[key] for table in tables]
    if len({len(part) for part in parts}) > 1:
        raise InputError(f"{key}: the feature tables differ in their syllables; make them again")
    return np.hstack(parts)


class TrainingSyllables(NamedTuple):
    features: np.ndarray
    tones: np.ndarray
    speakers: np.ndarray

    @classmethod
    def read(cls, data: Path, labels: Path, features: Sequence[Path]) -> "TrainingSyllables":
        """Those whose labels have a tone."""
        texts, tables = read_labels(labels), list(map(Table, features))
        rows = [side_by_side(tables, key) for key in texts]
        for (key, text), own in zip(texts.items(), rows, strict=True):
            if len(own) != len(text):
                raise InputError(
                    f"{features[0]}: {key}: expected a row for each of {len(text)} syllables, "
                    f"found {len(own)}"
                )
        tones = np.array(
            [-1 if x.tone is None else x.tone for text in texts.values() for x in text]
        )
        speakers = np.repeat(column(data / "utt2spk", texts), list(map(len, rows)))
        return cls(np.concatenate(rows), tones, speakers).where(tones >= 0)

    def where(self, chosen: np.ndarray) -> "TrainingSyllables":
        return TrainingSyllables(*(each[chosen] for each in self))


def syllable_id(key: str, index: int) -> str:
    return f"{key}-{index:03d}"


def write_syllable_scores(scp: Path, scores: Mapping[str, np.ndarray]) -> None:
    """From syllables x tones for each utterance, a vector for each syllable."""
    keys = (syllable_id(key, index) for key, rows in scores.items() for index in range(len(rows)))
    write_scores(scp, keys, (row for rows in scores.values() for row in rows), TONES)


def sample_frames(
    utterances: Iterable[tuple[str, str]], read: Callable[[str], np.ndarray], max_frames: int
) -> dict[str, np.ndarray]:
    """Of ids with their speakers, one from each speaker in turn until they hold `max_frames`."""
    seen, turn = Counter[str](), {}
    for key, speaker in utterances:
        seen[speaker] += 1
        turn[key] = seen[speaker]
    taken, frames = {}, 0
    for key in sorted(turn, key=turn.__getitem__):
        taken[key] = read(key)
        frames += len(taken[key])
        if frames >= max_frames:
            break
    return taken
