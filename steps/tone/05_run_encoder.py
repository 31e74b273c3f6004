#!/usr/bin/env python3
"""For `pretrained`: each syllable as a speech encoder's mean states in its two halves."""

from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.features.encoder import EncoderSettings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.kaldi.datadir import read_waves
from dbnivec.pipeline.archives import Table, write_table
from dbnivec.pipeline.data import read_utterances, reads_audio
from dbnivec.pipeline.extraction import encoder_record
from dbnivec.pipeline.step import CHANNEL, DEVICE, configured, reads, step, writes
from dbnivec.tone.alignment import for_spoken
from dbnivec.tone.pretrained import syllable_states
from dbnivec.tone.settings import Settings


@step(fingerprint=encoder_record)
def main(
    data: Path = reads_audio(),
    mfcc: Path = reads("an scp of its MFCCs"),
    spans: Path = reads("an scp of the syllables' spans"),
    features: Path = writes("an scp with a row for each syllable"),
    channel: int | None = CHANNEL,
    device: str = DEVICE,
    encoder: EncoderSettings = configured(Settings),
    framing: MfccSettings = configured(Settings, "mfcc"),
) -> None:
    cepstra, places = Table(mfcc), Table(spans)
    states = partial(syllable_states, framing=framing, encoder=encoder, device=device)

    def compute(key: str, samples: np.ndarray) -> np.ndarray:
        return for_spoken(lambda x: np.vstack([*states(samples, cepstra[key], x)]), places[key])

    aligned = [each for each in read_utterances(data) if each.id in places]
    waves = read_waves(aligned, int(framing.sample_frequency), channel)
    write_table(features, ((each.id, compute(each.id, samples)) for each, samples in waves))
