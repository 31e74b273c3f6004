#!/usr/bin/env python3
"""Train an HMM over toneless initials and finals, from a flat start."""

from collections import Counter
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.evaluation.plots import curves
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.data import column
from dbnivec.pipeline.step import SEED, configured, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner import AlignerSettings, train_aligner
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels, reads_labels, sample_frames

LEAST_SYLLABLES, LEAST_UTTERANCES = 50, 4  # for this model and the later ones


@step()
def main(
    data: Path = reads("a data dir", "utt2spk"),
    mfcc: Path = reads("an scp of its MFCCs"),
    labels: Path = reads_labels(),
    aligner: Path = writes("final.hmm"),
    settings: AlignerSettings = configured(Settings, "aligner"),
    seed: int = SEED,
) -> None:
    texts = read_labels(labels)
    tones = Counter(each.tone for text in texts.values() for each in text)
    if tones.total() < LEAST_SYLLABLES or len(tones) < 2 or len(texts) < LEAST_UTTERANCES:
        raise InputError(
            f"{labels}: would train on {tones.total()} syllables of {len(tones)} tone(s) in "
            f"{len(texts)} utterance(s), but needs {LEAST_SYLLABLES} of 2 in {LEAST_UTTERANCES}; "
            "see skipped.tsv, or add recordings"
        )
    speakers = zip(texts, column(data / "utt2spk", texts), strict=True)
    frames = sample_frames(speakers, Table(mfcc).__getitem__, settings.max_frames)
    transcripts = [texts[key] for key in frames]
    model, history = train_aligner(list(frames.values()), transcripts, settings.hmm, seed)
    store.save(aligner, model)
    rounds = {"HMM": history["log_likelihood"]}
    write_sidecar(
        aligner, plots=[curves("Training the aligner", "round", "log-likelihood", rounds)]
    )
