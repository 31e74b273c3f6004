#!/usr/bin/env python3
"""A control without audio: each tone's share of the toneless syllable in training.

A syllable that training lacks gets the shares of all syllables.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np

from dbnivec.pipeline.step import reads, step, writes
from dbnivec.tone.syllables import TONES, read_labels, write_syllable_scores


@step(light=True)
def main(
    train: Path = reads("the training labels: lines such as `utt1 ni2 hao3`"),
    test: Path = reads("the test labels, whose tones are not looked at"),
    scores: Path = writes("an scp of tone probabilities, for UTTERANCE-000 and so on"),
) -> None:
    counts = defaultdict[str, np.ndarray](lambda: np.zeros(len(TONES), np.float32))
    for text in read_labels(train).values():
        for syllable in text:
            counts[syllable.base][syllable.tone] += 1
    overall = np.sum(list(counts.values()), axis=0)
    shares = {base: own / own.sum() for base, own in counts.items()}
    found = {
        key: np.array([shares.get(each.base, overall / overall.sum()) for each in text])
        for key, text in read_labels(test).items()
    }
    write_syllable_scores(scores, found)
