#!/usr/bin/env python3
"""Train the universal background model by EM over all frames."""

from pathlib import Path

from dbnivec.emotion.settings import Settings
from dbnivec.models.gmm import GmmSettings, train_gmm
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.blocks import matrix_blocks
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import SEED, configured, step, writes
from dbnivec.storage.kaldi_models import write_ubm


@step()
def main(
    feats: Path = reads_features(),
    ubm: Path = writes("final.dubm, in Kaldi's format"),
    settings: GmmSettings = configured(Settings, "ubm"),
    seed: int = SEED,
) -> None:
    table = Table(feats)
    write_ubm(ubm, train_gmm(matrix_blocks(table, table.__getitem__), settings, seed)[0])
