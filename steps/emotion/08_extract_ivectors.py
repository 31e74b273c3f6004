#!/usr/bin/env python3
"""Extract each utterance's i-vector w from its statistics, eqs. 1 and 4."""

from itertools import islice
from pathlib import Path

import numpy as np

from dbnivec.emotion.statistics import unpack
from dbnivec.kaldi.tables import read_matrices
from dbnivec.pipeline.archives import table_writer
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage.kaldi_models import read_extractor

UTTERANCES_AT_A_TIME = 512


@step()
def main(
    stats: Path = reads("an scp of statistics"),
    extractor: Path = reads("final.ie"),
    ivectors: Path = writes("an scp of vectors"),
) -> None:
    model, entries = read_extractor(extractor), read_matrices(stats)
    with table_writer(ivectors) as writer:
        while batch := dict(islice(entries, UTTERANCES_AT_A_TIME)):
            found = model.extract(*unpack(np.stack(list(batch.values()))))
            for key, ivector in zip(batch, found, strict=True):
                writer.write(key, ivector)
