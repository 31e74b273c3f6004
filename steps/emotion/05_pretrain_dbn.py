#!/usr/bin/env python3
"""Pre-train a stack of Gaussian RBMs on standardised frames, eqs. 5 and 6."""

from pathlib import Path

from dbnivec.emotion.network import PretrainedRbms
from dbnivec.emotion.settings import Settings
from dbnivec.evaluation.plots import layer_curves
from dbnivec.models.dbn.rbm import RbmSettings, pretrain
from dbnivec.models.standardiser import Standardiser
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.blocks import matrix_blocks
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import DEVICE, SEED, configured, step, writes
from dbnivec.storage import store


@step()
def main(
    feats: Path = reads_features(),
    rbms: Path = writes("final.rbms"),
    settings: RbmSettings = configured(Settings, "pretrain"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    table = Table(feats)
    standardise = Standardiser.fit(table.values())
    frames = matrix_blocks(table, lambda key: standardise(table[key]))
    stack, history = pretrain(frames, settings, seed, device)
    store.save(rbms, PretrainedRbms(standardise, stack))
    write_sidecar(rbms, plots=[layer_curves(history["reconstruction_error"])])
