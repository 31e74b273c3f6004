#!/usr/bin/env python3
"""The 42 prosodic features of each syllable, as in the paper's Table 1."""

from pathlib import Path

from dbnivec.features.prosody import ProsodyConstants, syllable_features
from dbnivec.pipeline.archives import Table, write_table
from dbnivec.pipeline.step import reads, step, writes


@step()
def main(
    mfcc: Path = reads("an scp of MFCCs, for their log energy"),
    pitch: Path = reads("an scp of voicing and F0"),
    spans: Path = reads("an scp of the syllables' spans"),
    features: Path = writes("an scp of syllables x 42"),
) -> None:
    cepstra, tracks = Table(mfcc), Table(pitch)
    found = (
        (
            key,
            syllable_features(tracks[key], cepstra[key][:, 0], own.astype(int), ProsodyConstants()),
        )
        for key, own in Table(spans).items()
    )
    write_table(features, found)
