"""Each trainer on one core and on a GPU, with random data of a real corpus's size.

usage: python -m benchmarks.gpu [ROW...]
"""

import sys
import time
from collections.abc import Callable

import numpy as np
import torch
from threadpoolctl import threadpool_limits

from dbnivec.models.convnets import syllable_training
from dbnivec.models.dbn.network import Examples, FinetuneSettings, finetune
from dbnivec.models.dbn.rbm import RbmSettings, pretrain
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import IvectorSettings, train_extractor
from dbnivec.models.layers import random_stack, softmax
from dbnivec.models.svm.classifiers import RbfSvmSettings, train_rbf_svm

Trainer = Callable[[str], float]  # from a device, a figure that tells what was learnt
RNG = np.random.default_rng(0)


def normal(*shape: int) -> np.ndarray:
    return RNG.standard_normal(shape, np.float32)


def rbms(share: float) -> Trainer:
    frames, settings = normal(int(share * 1e6), 39), RbmSettings(epochs=1)
    return lambda device: pretrain([frames], settings, 0, device)[1]["reconstruction_error"][-1][-1]


def dbn(share: float) -> Trainer:
    frames, stack = normal(int(share * 1e6), 39), random_stack(39, (100,) * 3, "nrelu", 0)
    examples = [Examples(frames, frames[:, :4].argmax(1), softmax(3 * frames[:, -16:]))]
    settings = FinetuneSettings(epochs=1)
    return lambda device: finetune(stack, examples, 4, settings, 0, device)[1]["loss"][-1]


def extractor(share: float, components: int = 512, dim: int = 400) -> Trainer:
    count = int(share * 2000)
    ubm = Gmm(np.ones(components) / components, normal(components, 39), np.ones((components, 39)))
    zeroth = RNG.exponential(500 / components, (count, components))
    first = zeroth[..., None] * (ubm.means + normal(count, components, 39))
    settings = IvectorSettings(dim, num_iters=2)

    def train(device: str) -> float:
        _, history = train_extractor(ubm, [(zeroth, first)], settings, 0, device)
        return history["log_likelihood"][-1]

    return train


def svm(share: float) -> Trainer:
    vectors = normal(int(share * 500_000), 61) / 3
    tones, speakers = (vectors[:, :5] ** 2).argmax(1), np.arange(len(vectors)) % 20

    def train(device: str) -> float:
        model = train_rbf_svm(vectors, tones, speakers, 5, RbfSvmSettings(), 0, device)
        return float(np.mean(model.probabilities(vectors[:5000]).argmax(1) == tones[:5000]))

    return train


def syllable_net(share: float) -> Trainer:
    settings, inputs = syllable_training.NetworkSettings(epochs=1), normal(480, 8, 41)
    classes, count = inputs[:, 0, :5].argmax(1)[:, None], int(share * 500)
    batch = syllable_training.pack(inputs, classes, np.full(30, 16), settings.batch_size)
    start = syllable_training.random_net(8, 41, 5, settings, 0)

    def train(device: str) -> float:
        batches = ((number / count, batch) for number in range(count))
        _, losses = syllable_training.train_syllable_net(
            start, lambda: batches, [], settings, 0, device
        )
        return losses[-1]

    return train


ROWS = {
    "rbms": ("RBM pre-training: an epoch of a million frames", rbms),
    "dbn": ("DBN fine-tuning: the same", dbn),
    "extractor": ("T, 512 x 400: 2 iterations on 2,000 utterances", extractor),
    "svm": ("RBF SVM: 500,000 syllables", svm),
    "best": ("a network of the tone system `best`: 500 updates", syllable_net),
}


def main(names: list[str]) -> None:
    torch.set_num_threads(1)
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}\n")
    print("| work | one core (s) | GPU (s) | ratio | result on each |\n|---|---:|---:|---:|---|")
    for work, make in map(ROWS.__getitem__, names or ROWS):
        small, whole, seconds, results = make(0.02), make(1), [], []
        for device in "cpu", "cuda":
            small(device)  # compiles kernels, and loads libraries
            with threadpool_limits(1):
                start = time.perf_counter()
                results.append(f"{whole(device):.4g}")
                seconds.append(time.perf_counter() - start)
        times = f"{seconds[0]:.1f} | {seconds[1]:.1f} | {seconds[0] / seconds[1]:.1f}"
        print(f"| {work} | {times} | {', '.join(results)} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
