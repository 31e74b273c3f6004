#!/usr/bin/env python3
"""The DBN's second frame label, pred(x_t): the emotion whose GMM fits the frame best."""

from pathlib import Path

import numpy as np

from dbnivec.emotion import frame_labels
from dbnivec.kaldi.tables import read_matrices
from dbnivec.pipeline.archives import write_table
from dbnivec.pipeline.step import option, reads, step, writes


@step()
def main(
    log_likelihoods: Path = reads("an scp of frames x emotions"),
    emotions: Path = writes("an scp of integer vectors"),
    smooth: int = option(0, "first average over this many frames on each side, eq. 11"),
) -> None:
    labels = (
        (key, frame_labels.smooth(scores, smooth).argmax(axis=1).astype(np.int32))
        for key, scores in read_matrices(log_likelihoods)
    )
    write_table(emotions, labels)
