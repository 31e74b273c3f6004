"""The 61 features of Common Voice's syllables, as its recipe makes them."""

import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.harness import Bench
from dbnivec.kaldi.lists import read_list
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.tone.text.pinyin import read_pinyin

RECIPE = Path(__file__).parents[1] / "egs" / "commonvoice_zh" / "run.sh"


class Syllables(NamedTuple):
    features: np.ndarray  # 42 prosodic, then 19 articulatory
    tones: np.ndarray
    speakers: np.ndarray

    def sample(self, count: int) -> "Syllables":
        """`count` syllables at random. None comes twice unless there are too few."""
        rows = np.resize(np.random.default_rng(0).permutation(len(self.tones)), count)
        return Syllables(*(each[rows] for each in self))


def train_and_test(bench: Bench) -> tuple[Syllables, Syllables]:
    """Runs the recipe's first stages, once for all scales."""
    work = bench.work.with_name("commonvoice_zh")
    if not (work / "exp/articulation/test/test.scp").exists():
        corpus = bench.corpora / "commonvoice_zh"
        command = [RECIPE, "--corpus", corpus, "--work", work, "--stop-stage", 6]
        subprocess.run(list(map(str, command)), stdout=sys.stderr, check=True)
    return _read(work, "train"), _read(work, "test")


def _read(work: Path, part: str) -> Syllables:
    exp = work / "exp"
    tables = [MatrixTable(exp / kind / f"test/{part}.scp") for kind in ("prosody", "articulation")]
    labels, speakers = (
        read_list(exp / f"labels/test/{part}.txt"),
        read_list(work / f"data/{part}/utt2spk"),
    )
    features = {key: np.hstack([table[key] for table in tables]) for key in tables[0]}
    return Syllables(
        np.concatenate(list(features.values())),
        np.array([each.tone for key in features for each in read_pinyin(labels[key])]),
        np.array([speakers[key] for key, rows in features.items() for _ in rows]),
    )
