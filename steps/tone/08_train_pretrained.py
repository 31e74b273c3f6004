#!/usr/bin/env python3
"""For `pretrained`: train networks on the encoder's states in each syllable."""

from pathlib import Path

from dbnivec.evaluation.plots import curves
from dbnivec.features.encoder import EncoderSettings
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.step import DEVICE, SEED, configured, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.pretrained import PretrainedSettings, train_encoder_model
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels, reads_labels


@step()
def main(
    labels: Path = reads_labels(),
    features: Path = reads("an scp from 05_run_encoder.py"),
    model: Path = writes("final.head"),
    encoder: EncoderSettings = configured(Settings),
    settings: PretrainedSettings = configured(Settings, "pretrained"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    texts, table = read_labels(labels), Table(features)
    states = (table[key][[each.tone is not None for each in text]] for key, text in texts.items())
    syllables = [each for text in texts.values() for each in text if each.tone is not None]
    head, losses = train_encoder_model(states, syllables, encoder.located(), settings, seed, device)
    store.save(model, head)
    write_sidecar(model, plots=[curves("The networks of pretrained", "epoch", "loss", losses)])
