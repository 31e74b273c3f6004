#!/usr/bin/env python3
"""Train an HMM over toneless initials and finals, from a flat start.

With an hour of audio or more, a network then takes the place of its Gaussians.
"""

from collections import Counter
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.evaluation.plots import curves
from dbnivec.features.mfcc import MfccSettings
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.data import column
from dbnivec.pipeline.step import DEVICE, SEED, configured, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner_training import AlignerSettings, train_aligner, with_network
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels, reads_labels, sample_frames
from dbnivec.tone.text import Syllable

LEAST_SYLLABLES, LEAST_UTTERANCES = 50, 4  # for this model and the later ones


@step()
def main(
    data: Path = reads("a data dir", "utt2spk"),
    mfcc: Path = reads("an scp of its MFCCs"),
    labels: Path = reads_labels(),
    aligner: Path = writes("final.hmm"),
    settings: AlignerSettings = configured(Settings, "aligner"),
    framing: MfccSettings = configured(Settings, "mfcc"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    texts = read_labels(labels)
    tones = Counter(each.tone for text in texts.values() for each in text)
    if tones.total() < LEAST_SYLLABLES or len(tones) < 2 or len(texts) < LEAST_UTTERANCES:
        raise InputError(
            f"{labels}: would train on {tones.total()} syllables of {len(tones)} tone(s) in "
            f"{len(texts)} utterance(s), but needs {LEAST_SYLLABLES} of 2 in {LEAST_UTTERANCES}; "
            "see skipped.tsv, or add recordings"
        )
    speakers = list(zip(texts, column(data / "utt2spk", texts), strict=True))

    def sample(max_frames: int) -> tuple[list[np.ndarray], list[list[Syllable]]]:
        frames = sample_frames(speakers, Table(mfcc).__getitem__, max_frames)
        return list(frames.values()), [texts[key] for key in frames]

    model, likelihoods = train_aligner(*sample(settings.max_frames), settings.hmm)
    plots = [curves("Training the aligner", "round", "log-likelihood", {"HMM": likelihoods})]
    mfccs, transcripts = sample(settings.max_network_frames)
    if sum(map(len, mfccs)) >= settings.least_network_frames:
        options = framing, settings.network, seed, device
        model, losses = with_network(model, mfccs, transcripts, *options)
        plots.append(curves("The aligner's network", "epoch", "loss", {"": losses}))
    store.save(aligner, model)
    write_sidecar(aligner, plots=plots)
