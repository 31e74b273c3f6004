#!/usr/bin/env python3
"""Pre-train RBMs on the raw features, and fine-tune them on the tones: eqs. 1 to 11."""

from pathlib import Path

from dbnivec.evaluation.plots import curves, embedding, layer_curves
from dbnivec.models.dbn import network, rbm
from dbnivec.models.standardiser import Standardiser
from dbnivec.models.svm.classifiers import calibration_speakers
from dbnivec.pipeline.archives import write_sidecar
from dbnivec.pipeline.step import DEVICE, SEED, configured, option, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.articulation import with_enough_batches
from dbnivec.tone.classifier import ToneDbn
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import TONES, TrainingSyllables, reads_labels

LEAST_DEVIATION = 0.01  # a feature that hardly varies in training is not blown up
PLOTTED_SYLLABLES = 10_000


@step()
def main(
    data: Path = reads("a data dir", "utt2spk"),
    labels: Path = reads_labels(),
    features: list[Path] = reads("scps of syllables x features, to stand side by side"),
    dbn: Path = writes("final.dbn"),
    hold_out: bool = option(False, "leave out the speakers on whom the SVM will be calibrated"),
    pretrain: rbm.RbmSettings = configured(Settings),
    finetune: network.FinetuneSettings = configured(Settings),
    seed: int = SEED,
    device: str = DEVICE,
) -> None:
    syllables = TrainingSyllables.read(data, labels, features)
    if hold_out:
        syllables = syllables.where(
            ~calibration_speakers(syllables.tones, syllables.speakers, seed)
        )
    standardise = Standardiser.fit([syllables.features], LEAST_DEVIATION)
    examples = network.Examples(standardise(syllables.features), syllables.tones)
    stack, errors = rbm.pretrain([examples.inputs], pretrain, seed, device)
    settings = with_enough_batches(len(examples.inputs), finetune)
    tuned, losses = network.finetune(stack, [examples], len(TONES), settings, seed, device)
    model = ToneDbn(standardise, tuned)
    store.save(dbn, model)
    if not hold_out:
        shown = slice(None, None, 1 + len(syllables.tones) // PLOTTED_SYLLABLES)
        names = [f"tone {tone}" for tone in syllables.tones[shown]]
        plots = [
            layer_curves(errors["reconstruction_error"]),
            curves("Fine-tuning", "epoch", "loss", {"": losses["loss"]}),
            embedding(
                "The DBN's top layer on training data", model(syllables.features[shown]), names
            ),
        ]
        write_sidecar(dbn, plots=plots)
