import subprocess
import sys

import numpy as np
import pytest
import torch
from scipy.special import softmax
from torch.nn import functional

from dbnivec.errors import InputError
from dbnivec.models.dbn import optimizers
from dbnivec.models.dbn.backprop import Backprop
from dbnivec.models.dbn.network import Examples, FinetuneSettings, finetune
from dbnivec.models.device import select, to_numpy
from dbnivec.models.layers import random_stack, shuffled_batches

ACTIVATIONS = {"nrelu": lambda x: x.clamp(0, 1), "bernoulli": torch.sigmoid, "relu": torch.relu}


def examples(count, seed=0, sharpness=2.0):
    inputs = np.random.default_rng(seed).normal(size=(count, 6)).astype(np.float32)
    return Examples(inputs, inputs[:, :3].argmax(1), softmax(sharpness * inputs[:, 2:], axis=1))


@pytest.mark.parametrize("device", ["cpu", "torch"])
@pytest.mark.parametrize("components", [4, 0])
@pytest.mark.parametrize("units", ACTIVATIONS)
def test_loss_and_gradient_equal_autograds(units, components, device):
    rng = np.random.default_rng(0)
    layers = [rng.normal(0, 0.5, shape) for shape in [(9, 7), (5, 10), (3 + components, 6)]]
    inputs, classes, posteriors = examples(64)
    posteriors = posteriors[:, :components]

    leaves = [torch.tensor(layer, requires_grad=True) for layer in layers]
    x = torch.tensor(inputs).double()
    for leaf in leaves:
        z = x @ leaf[:, :-1].T + leaf[:, -1]
        x = ACTIVATIONS[units](z)
    loss = functional.cross_entropy(z[:, :3], torch.tensor(classes))
    if components:
        targets = torch.tensor(posteriors).double()
        each = functional.binary_cross_entropy(z[:, 3:].sigmoid(), targets, reduction="none")
        loss = each.sum(1).mean() + 0.3 * loss
    loss.backward()

    on = select(device)
    network = Backprop(layers, units, 3, 0.3, 64, on)
    inputs, *targets = (on.put(each) for each in (inputs, classes, posteriors))
    logits = network.forward(inputs)
    assert network.loss(logits, *targets).item() == pytest.approx(loss.item(), rel=1e-5)
    expected = np.concatenate([leaf.grad.numpy().ravel() for leaf in leaves])
    np.testing.assert_allclose(to_numpy(network.backward(logits, *targets)), expected, atol=2e-6)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (lambda p: optimizers.adadelta(p, 0.7), lambda p: torch.optim.Adadelta(p, 0.7, rho=0.95)),
        (lambda p: optimizers.adam(p, 0.01), lambda p: torch.optim.Adam(p, 0.01)),
        (lambda p: optimizers.sgd(p, 0.1, 0.9), lambda p: torch.optim.SGD(p, 0.1, momentum=0.9)),
        (lambda p: optimizers.sgd(p, 0.1, 0.0), lambda p: torch.optim.SGD(p, 0.1)),
    ],
    ids=["adadelta", "adam", "momentum", "sgd"],
)
def test_optimizers_equal_torchs(ours, theirs):
    parameters, reference = np.zeros(6, np.float32), torch.zeros(6, requires_grad=True)
    update, optimizer = ours(parameters), theirs([reference])
    for gradient in np.random.default_rng(0).normal(size=(50, 6)) * [0, 1e-5, 1e-3, 0.1, 1, 10]:
        reference.grad = torch.tensor(gradient).float()
        optimizer.step()
        update(gradient.astype(np.float32))
    np.testing.assert_allclose(parameters, reference.detach(), rtol=1e-3, atol=1e-9)


def test_an_epoch_covers_every_example():
    batches = shuffled_batches(np.random.default_rng(0), 70, 32)
    assert batches.shape == (3, 32)
    assert sorted(batches.ravel()[:70]) == list(range(70))


def test_both_heads_learn_their_targets():
    settings = FinetuneSettings(epochs=10, batch_size=64)
    stack = random_stack(6, (32, 32), "nrelu", 0)
    dbn, history = finetune(stack, [examples(1500, 1), examples(2500, 2)], 3, settings, 0)
    inputs, classes, posteriors = examples(2000)
    assert (dbn.class_probabilities(inputs).argmax(1) == classes).mean() > 0.93
    assert abs(dbn.posteriors(inputs) - posteriors).mean() < 0.04
    assert len(history["loss"]) == 10
    assert history["loss"][-1] < history["loss"][0]
    assert dbn.hidden(inputs[:0]).shape == (0, 32)


def test_the_seed_decides_the_result_and_the_stack_is_left_alone():
    stack, settings = random_stack(6, (8,), "relu", 0), FinetuneSettings("adam", 1e-3)
    data = [examples(100)._replace(posteriors=None)]
    first, again, other = (finetune(stack, data, 3, settings, seed)[0] for seed in (0, 0, 1))
    np.testing.assert_array_equal(first.softmax_head, again.softmax_head)
    assert abs(first.softmax_head - other.softmax_head).max() > 0.01
    np.testing.assert_array_equal(stack.layers[0], random_stack(6, (8,), "relu", 0).layers[0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count", [100, 10_000])
def test_divergence_names_the_epoch(count):
    settings = FinetuneSettings("sgd", 1e30, epochs=1, batch_size=32)
    with pytest.raises(InputError, match="diverged in epoch 1"):
        finetune(random_stack(6, (8,), "relu", 0), [examples(count)], 3, settings, 0)


def test_importing_the_models_loads_nothing_heavy():
    script = "import sys, dbnivec.models.dbn.network, dbnivec.models.dbn.rbm;"
    script += "import dbnivec.models.svm.classifiers;"
    script += "print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "sklearn", "scipy", "numba"} & set(loaded)
