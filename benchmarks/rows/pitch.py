"""Pitch tracking against Kaldi's, as whole processes."""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Agreement, Bench, Row
from dbnivec.kaldi.tables import read_matrices

CLEARLY_VOICED = 0.8


def run(bench: Bench) -> Iterator[Row]:
    bench.require_kaldi()
    bench.data()
    bench.shell("head -1 data/wav.scp | dbnivec compute-pitch scp:- ark:pitch.ark")  # compiles
    ours = bench.shell("dbnivec compute-pitch --num-threads 1 scp:data/wav.scp ark:pitch.ark")
    # Kaldi keeps its default ceiling of 400 Hz, which is less work than ours.
    peer = bench.shell("compute-kaldi-pitch-feats scp:data/wav.scp ark:kaldi_pitch.ark")
    differing = Agreement("share of clearly voiced frames over 20% apart", _differing(bench), 0.05)
    yield Row("pitch", "Kaldi", peer, ours, 3, differing)


def _differing(bench: Bench) -> float:
    tables = read_matrices(bench.work / "pitch.ark"), read_matrices(bench.work / "kaldi_pitch.ark")
    apart = []
    for (_, ours), (_, kaldi) in zip(*tables, strict=True):
        ours, kaldi = ours[: len(kaldi)], kaldi[: len(ours)]
        clear = (ours[:, 0] > CLEARLY_VOICED) & (ours[:, 1] < 400)
        apart.append(abs(ours[clear, 1] / kaldi[clear, 1] - 1) > 0.2)
    return float(np.concatenate(apart).mean())
