"""The 61 features of Common Voice's syllables, as its recipe makes them."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from benchmarks.harness import Bench
from dbnivec.tone.syllables import TrainingSyllables

RECIPE = Path(__file__).parents[1] / "egs" / "commonvoice_zh" / "run.sh"


def sample(syllables: TrainingSyllables, count: int) -> TrainingSyllables:
    """`count` syllables at random. None comes twice unless there are too few."""
    order = np.random.default_rng(0).permutation(len(syllables.tones))
    return syllables.where(np.resize(order, count))


def train_and_test(bench: Bench) -> tuple[TrainingSyllables, TrainingSyllables]:
    """Runs the recipe's first stages, once for all scales."""
    work = bench.work.with_name("commonvoice_zh")
    if not (work / "exp/articulation/test/test.scp").exists():
        corpus = bench.corpora / "commonvoice_zh"
        command = [RECIPE, "--corpus", corpus, "--work", work, "--stop-stage", 6]
        subprocess.run(list(map(str, command)), stdout=sys.stderr, check=True)
    return _read(work, "train"), _read(work, "test")


def _read(work: Path, part: str) -> TrainingSyllables:
    exp = work / "exp"
    labels = exp / ("labels/test/test.txt" if part == "test" else "align/test/well_aligned.txt")
    tables = [exp / kind / f"test/{part}.scp" for kind in ("prosody", "articulation")]
    return TrainingSyllables.read(work / "data" / part, labels, tables)
