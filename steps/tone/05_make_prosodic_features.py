#!/usr/bin/env python3
"""The 42 prosodic features of each syllable, as in the paper's Table 1."""

from pathlib import Path

import numpy as np

from dbnivec.features.prosody import ProsodyConstants, syllable_features
from dbnivec.pipeline.archives import Table, write_table
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.tone.alignment import for_spoken


@step()
def main(
    mfcc: Path = reads("an scp of MFCCs, for their log energy"),
    pitch: Path = reads("an scp of voicing and F0"),
    spans: Path = reads("an scp of the syllables' spans"),
    features: Path = writes("an scp of syllables x 42"),
) -> None:
    cepstra, tracks = Table(mfcc), Table(pitch)

    def compute(key: str, own: np.ndarray) -> np.ndarray:
        frames = tracks[key], cepstra[key][:, 0]
        return for_spoken(lambda x: syllable_features(*frames, x, ProsodyConstants()), own)

    write_table(features, ((key, compute(key, own)) for key, own in Table(spans).items()))
