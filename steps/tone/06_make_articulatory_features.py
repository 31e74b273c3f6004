#!/usr/bin/env python3
"""The 19 articulatory features of each syllable: the MLPs' mean posteriors.

The first half of the training speakers get theirs from the second half's MLPs, and everybody else
from the first's. So all features come from MLPs of one strength that never saw the speaker.
"""

from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.pipeline.archives import Table, read_sidecar, write_table
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.alignment import for_spoken
from dbnivec.tone.articulation import Articulation


@step()
def main(
    mfcc: Path = reads("an scp of MFCCs"),
    spans: Path = reads("an scp of the syllables' spans"),
    aligner: Path = reads("final.hmm, for its mean cepstrum"),
    first: Path = reads("half0.mlps"),
    second: Path = reads("half1.mlps"),
    features: Path = writes("an scp of syllables x 19"),
) -> None:
    cepstra, normalised = Table(mfcc), store.load(aligner, Aligner).normalised
    mlps = [store.load(path, Articulation) for path in (first, second)]
    first_half = set(read_sidecar(first).get("utterances", []))

    def compute(key: str, own: np.ndarray) -> np.ndarray:
        return for_spoken(partial(mlps[key in first_half].features, normalised(cepstra[key])), own)

    write_table(features, ((key, compute(key, own)) for key, own in Table(spans).items()))
