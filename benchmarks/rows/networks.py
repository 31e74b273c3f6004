"""Pre-training and fine-tuning of the emotion DBN against ordinary PyTorch loops.

Both sides have the paper's network and a batch size of 512, and make two of its five passes over
all frames. Their random numbers differ, so their losses agree only closely.
"""

from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Agreement, Bench, Row
from dbnivec.audio import SAMPLE_RATE
from dbnivec.features.mfcc import MfccSettings, add_deltas, mfcc
from dbnivec.kaldi.datadir import read_data_dir, read_waves
from dbnivec.models.dbn.network import Examples, FinetuneSettings, finetune
from dbnivec.models.dbn.rbm import RbmSettings, pretrain
from dbnivec.models.gmm import GmmSettings, train_gmm

PEER = "a PyTorch loop"
PRETRAIN, FINETUNE = RbmSettings(epochs=2), FinetuneSettings(epochs=2)


def run(bench: Bench) -> Iterator[Row]:
    from benchmarks import torch_loops

    examples = _examples(bench)
    classes = int(examples.classes.max()) + 1
    few = Examples._make(np.asarray(each)[:1024] for each in examples)  # for a warm-up
    stack, _ = pretrain([few.inputs], PRETRAIN, 0)
    finetune(stack, [few], classes, FINETUNE, 0)
    torch_loops.finetune(stack, few, classes, FINETUNE)

    ours, (stack, history) = bench.time(lambda: pretrain([examples.inputs], PRETRAIN, 0))
    peer, errors = bench.time(lambda: torch_loops.pretrain(examples.inputs, PRETRAIN))
    excess = sum(layer[-1] for layer in history["reconstruction_error"]) / sum(errors) - 1
    check = Agreement("relative excess of reconstruction error", excess, 0.1)
    yield Row("RBM pre-training", PEER, peer, ours, 2.3, check)

    ours, (_, history) = bench.time(lambda: finetune(stack, [examples], classes, FINETUNE, 0))
    peer, loss = bench.time(lambda: torch_loops.finetune(stack, examples, classes, FINETUNE))
    check = Agreement("relative excess of loss", history["loss"][-1] / loss - 1, 0.03)
    yield Row("DBN fine-tuning", PEER, peer, ours, 2.3, check)


def _examples(bench: Bench) -> Examples:
    """Standardised frames, with their utterance's emotion and a UBM's posteriors as targets."""
    waves = read_waves(read_data_dir(bench.data()), SAMPLE_RATE)
    found = [(each.label, add_deltas(mfcc(samples, MfccSettings()))) for each, samples in waves]
    labels, features = zip(*found, strict=True)
    classes = np.repeat(np.unique(labels, return_inverse=True)[1], list(map(len, features)))
    frames = np.concatenate(features)
    frames -= frames.mean(0, dtype=float)
    frames /= frames.std(0, dtype=float)
    ubm, _ = train_gmm([frames], GmmSettings(), 0)
    return Examples(frames, classes, ubm.posteriors(frames))
