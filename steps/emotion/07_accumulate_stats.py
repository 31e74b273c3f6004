#!/usr/bin/env python3
"""Baum-Welch statistics under a UBM's posteriors, or under a DBN's outputs: eqs. 2 and 3."""

from pathlib import Path

from dbnivec.emotion.network import FrameNetwork, read_posterior_model
from dbnivec.emotion.settings import Settings, StatsSettings
from dbnivec.emotion.statistics import frame_posteriors, write_statistics
from dbnivec.pipeline.archives import read_frames
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import configured, option, reads, step, writes


@step()
def main(
    feats: Path = reads_features(),
    model: Path = reads("final.dubm, final.ubm or final.dbn"),
    stats: Path = writes("an scp of components x (1 + dimensions): N, then F"),
    posteriors: Path | None = writes("an scp of the posteriors, with --cleanup false"),
    cleanup: bool = option(True, "false keeps the posteriors, which are bulky"),
    settings: StatsSettings = configured(Settings, "stats"),
) -> None:
    source = read_posterior_model(model)
    is_dbn = isinstance(source, FrameNetwork)
    aligned = (
        (key, frames, frame_posteriors(source, frames, is_dbn and settings.normalise))
        for key, frames in read_frames(feats)
    )
    kept = None if cleanup else posteriors
    write_statistics(aligned, stats, is_dbn and settings.reestimate, kept)
