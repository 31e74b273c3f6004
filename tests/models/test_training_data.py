"""However their data arrive, and however little memory the device has, trainers learn the same."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.overrides import TorchFunctionMode
from tqdm import tqdm

from dbnivec import estimators
from dbnivec.errors import InputError
from dbnivec.models.dbn import network, rbm
from dbnivec.models.device import select
from dbnivec.models.gmm import Gmm, GmmSettings, train_gmm
from dbnivec.models.ivector import extractor
from dbnivec.models.layers import random_stack
from dbnivec.models.standardiser import Standardiser
from dbnivec.models.svm import classifiers

FRAMES = np.random.default_rng(0).standard_normal((6000, 8), np.float32)
CLASSES = FRAMES[:, :3].argmax(1)
BLOCKS, UTTERANCES = np.split(FRAMES, [500]), np.split(FRAMES, 200)
UBM = Gmm(np.ones(2) / 2, np.eye(2, 8), np.ones((2, 8)))


def pretrain(wrap=list, device="cpu"):
    settings = rbm.RbmSettings((8, 4), epochs=1, batch_size=128, learning_rate=0.01)
    return rbm.pretrain(wrap(BLOCKS), settings, 0, device)[0].layers[-1]


def finetune(wrap=list, device="cpu"):
    blocks = wrap(network.Examples(x, x[:, :3].argmax(1)) for x in BLOCKS)
    stack, settings = random_stack(8, (8,), "relu", 0), network.FinetuneSettings()
    settings = replace(settings, epochs=2, batch_size=128)
    return network.finetune(stack, blocks, 3, settings, 0, device)[0].softmax_head


def ivectors(wrap=list, device="cpu"):
    each = [extractor.baum_welch(x, UBM.posteriors(x)) for x in UTTERANCES]
    zeroth, first = map(np.array, zip(*each, strict=True))
    stats = wrap([(zeroth[:20], first[:20]), (zeroth[20:], first[20:])])
    return extractor.train_extractor(UBM, stats, extractor.IvectorSettings(10, 2), 0, device)[0].t


def rbf_svm(device="cpu"):
    settings = classifiers.RbfSvmSettings(centres=32)
    svm = classifiers.train_rbf_svm(
        FRAMES / 3, CLASSES, np.arange(6000) % 5, 3, settings, 0, device
    )
    return svm.probabilities(FRAMES[:200] / 3)


def gmm(wrap):
    return train_gmm(wrap(BLOCKS), GmmSettings(2, 2), 0)[0].means


def standardiser(wrap):
    return Standardiser.fit(wrap([FRAMES[:0], *BLOCKS])).mean


def ubm_estimator(wrap):
    return estimators.Ubm(2, 2).fit(wrap(FRAMES[:99])).predict_proba(wrap(FRAMES[:9]))


def dbn_estimator(wrap):
    dbn = estimators.Dbn().fit(wrap(FRAMES[:99]), wrap(CLASSES[:99]), wrap(FRAMES[:99] > 0))
    return dbn.posteriors(wrap(FRAMES[:9]))


def ivector_estimator(wrap):
    estimator = estimators.IvectorExtractor(estimators.Ubm(2, 2), 3, 2)
    return estimator.fit_transform(wrap(UTTERANCES), None, wrap(map(UBM.posteriors, UTTERANCES)))


@pytest.mark.parametrize(
    "train",
    [
        *(pretrain, finetune, ivectors, gmm, standardiser),
        *(ubm_estimator, dbn_estimator, ivector_estimator),
    ],
)
def test_a_generator_gives_what_a_list_gives(train):
    np.testing.assert_array_equal(train(lambda items: (each for each in items)), train(list))


@pytest.mark.parametrize("train", [pretrain, finetune, ivectors, gmm])
def test_a_wrapper_that_hides_a_generator_is_refused(train):
    with pytest.raises(TypeError, match="only once"):
        train(lambda items: tqdm(iter(items), disable=True))


class LargestTensor(TorchFunctionMode):
    size = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self.size = max(self.size, result.nbytes)
        return result


def limit_memory(monkeypatch, free_bytes):
    for module in rbm, network, extractor, classifiers:
        small = replace(select("torch"), free_bytes=free_bytes)
        monkeypatch.setattr(module, "select", lambda _, small=small: small)


@pytest.mark.parametrize(
    ("train", "free_bytes", "tolerance"),
    [
        (pretrain, 600_000, 1e-5),
        (finetune, 40_000, 1e-4),
        (ivectors, 60_000, 1e-4),
        (rbf_svm, 30_000, 0.02),
    ],
)
def test_batches_fit_the_free_memory(train, free_bytes, tolerance, monkeypatch):
    expected = train()
    limit_memory(monkeypatch, free_bytes)
    with LargestTensor() as largest:
        np.testing.assert_allclose(train(device="cuda"), expected, atol=tolerance)
    assert 0 < largest.size <= free_bytes / 2


@pytest.mark.parametrize("train", [pretrain, finetune, ivectors, rbf_svm])
def test_a_model_that_cannot_fit_is_refused(train, monkeypatch):
    limit_memory(monkeypatch, 1000)
    with pytest.raises(InputError, match="MB are free; use --device cpu"):
        train(device="cuda")
