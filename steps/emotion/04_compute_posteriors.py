#!/usr/bin/env python3
"""The DBN's first frame label: the UBM's posteriors."""

from pathlib import Path

from dbnivec.pipeline.archives import read_frames, write_table
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage.kaldi_models import read_ubm


@step()
def main(
    feats: Path = reads_features(),
    ubm: Path = reads("final.dubm or final.ubm"),
    posteriors: Path = writes("an scp of frames x components"),
) -> None:
    gmm = read_ubm(ubm)
    write_table(posteriors, ((key, gmm.posteriors(frames)) for key, frames in read_frames(feats)))
