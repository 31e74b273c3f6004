#!/usr/bin/env python3
"""Train one GMM on the frames of each emotion."""

from itertools import compress, count, takewhile
from pathlib import Path

from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.models.gmm import GmmSettings, train_gmm
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.blocks import matrix_blocks
from dbnivec.pipeline.data import read_labels, reads_features, reads_labels
from dbnivec.pipeline.step import SEED, configured, step, writes
from dbnivec.storage.kaldi_models import write_ubm


@step()
def main(
    data: Path = reads_labels(),
    feats: Path = reads_features(),
    gmms: Path = writes("0.dubm, 1.dubm and so on, for the classes in sorted order", "*.dubm"),
    settings: GmmSettings = configured(Settings, "emotion_gmm"),
    seed: int = SEED,
) -> None:
    table = Table(feats)
    keys, labels, classes, _ = read_labels(data, table)
    for number, name in enumerate(classes):
        frames = matrix_blocks(compress(keys, labels == number), table.__getitem__)
        try:
            write_ubm(gmms / f"{number}.dubm", train_gmm(frames, settings, seed)[0])
        except InputError as error:
            raise InputError(f"[emotion_gmm] for {name}: {error}") from None
    for surplus in takewhile(Path.exists, (gmms / f"{n}.dubm" for n in count(len(classes)))):
        surplus.unlink()  # of a corpus with more classes
