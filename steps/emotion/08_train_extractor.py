#!/usr/bin/env python3
"""Train the total-variability matrix T of eq. 1, by EM."""

from pathlib import Path

from dbnivec.emotion.settings import Settings
from dbnivec.emotion.statistics import reestimated_gaussians, unpack
from dbnivec.evaluation.plots import curves
from dbnivec.models.ivector.extractor import IvectorSettings, train_extractor
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.blocks import Spool, gathered
from dbnivec.pipeline.step import DEVICE, SEED, configured, reads, step, writes
from dbnivec.storage.kaldi_models import read_ubm, write_extractor


@step()
def main(
    stats: Path = reads("an scp of statistics"),
    ubm: Path = reads("the Gaussians to centre them on, unless stage 7 fitted its own"),
    extractor: Path = writes("final.ie, in Kaldi's format"),
    settings: IvectorSettings = configured(Settings, "ivector"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    table, gaussians = Table(stats), reestimated_gaussians(stats) or read_ubm(ubm)
    blocks = Spool(gathered(table, lambda key: [table[key][None]]), unpack)
    model, history = train_extractor(gaussians, blocks, settings, seed, device)
    write_extractor(extractor, model)
    gains = {"": history["log_likelihood"]}
    write_sidecar(extractor, plots=[curves("EM for T", "iteration", "log-likelihood gain", gains)])
