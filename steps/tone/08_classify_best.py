#!/usr/bin/env python3
"""For `best`: score each syllable's contours with the networks."""

from functools import partial
from pathlib import Path

from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.alignment import for_spoken
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.syllables import TONES, write_syllable_scores


@step()
def main(
    mfcc: Path = reads("an scp of MFCCs"),
    pitch: Path = reads("an scp of voicing and F0"),
    spans: Path = reads("an scp of the syllables' spans"),
    model: Path = reads("final.net"),
    scores: Path = writes("an scp of tone probabilities, for UTTERANCE-000 and so on"),
) -> None:
    networks, cepstra, tracks = store.load(model, ContourModel), Table(mfcc), Table(pitch)
    guess = 1 / len(TONES)
    found = {
        key: for_spoken(partial(networks.probabilities, cepstra[key], tracks[key]), own, guess)
        for key, own in Table(spans).items()
    }
    write_syllable_scores(scores, found)
