#!/usr/bin/env python3
"""For `pretrained`: score each syllable's encoder states with the networks."""

from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.alignment import for_spoken, is_spoken
from dbnivec.tone.pretrained import EncoderModel
from dbnivec.tone.syllables import TONES, write_syllable_scores
from dbnivec.tone.utterances import spans_by_utterance


@step()
def main(
    mfcc: Path = reads("an scp of MFCCs, which show where a long recording pauses"),
    spans: Path = reads("an scp of the syllables' spans"),
    features: Path = reads("an scp from 05_run_encoder.py"),
    model: Path = reads("final.head"),
    scores: Path = writes("an scp of tone probabilities, for UTTERANCE-000 and so on"),
) -> None:
    head, cepstra, table = store.load(model, EncoderModel), Table(mfcc), Table(features)
    places = Table(spans)

    def probabilities(key: str, spoken: np.ndarray) -> np.ndarray:
        ends = np.cumsum([len(own) for _, own in spans_by_utterance(cepstra[key], spoken, 0)])
        rows, said = table[key], is_spoken(places[key])
        parts = np.split(rows[said] if said.any() else rows[:1], ends[:-1])  # as `for_spoken` asks
        return np.vstack([head.analyse(part).probabilities for part in parts])

    guess = 1 / len(TONES)
    found = {key: for_spoken(partial(probabilities, key), places[key], guess) for key in places}
    write_syllable_scores(scores, found)
