#!/usr/bin/env python3
"""For `best`: train a convolutional network on perturbed copies of the utterances."""

from pathlib import Path

from dbnivec.emotion.best import train_network
from dbnivec.emotion.settings import Settings
from dbnivec.evaluation.plots import curves
from dbnivec.models.convnets.voice_training import VoiceNetSettings
from dbnivec.pipeline.archives import Table, write_sidecar
from dbnivec.pipeline.data import read_labels, reads_features, reads_labels
from dbnivec.pipeline.step import DEVICE, SEED, configured, step, writes
from dbnivec.storage import store


@step()
def main(
    data: Path = reads_labels(),
    frames: Path = reads_features("the frames of 02_describe_voices.py"),
    network: Path = writes("final.net"),
    settings: VoiceNetSettings = configured(Settings, "best.network"),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    table = Table(frames)
    keys, labels, classes, _ = read_labels(data, table)
    model, history = train_network(
        lambda i: table[keys[i]], labels, len(classes), settings, seed, device
    )
    store.save(network, model)
    write_sidecar(
        network, plots=[curves("The network of best", "epoch", "loss", {"": history["loss"]})]
    )
