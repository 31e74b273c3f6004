#!/usr/bin/env python3
"""Each frame's log-likelihood under each emotion's GMM: LLK(x_t | GMM j)."""

from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.pipeline.archives import read_frames, write_table
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage.kaldi_models import read_ubm


def gmm_files(folder: Path) -> list[Path]:
    return sorted(folder.glob("*.dubm"), key=lambda path: (len(path.name), path.name))


@step()
def main(
    feats: Path = reads_features(),
    gmms: Path = reads("a folder with 0.dubm, 1.dubm and so on", files=gmm_files),
    log_likelihoods: Path = writes("an scp of frames x emotions"),
) -> None:
    if not (models := list(map(read_ubm, gmm_files(gmms)))):
        raise InputError(f"{gmms}: holds no GMM such as 0.dubm; train them first")
    scored = (
        (key, np.column_stack([gmm.log_likelihoods(frames) for gmm in models]))
        for key, frames in read_frames(feats)
    )
    write_table(log_likelihoods, scored)
