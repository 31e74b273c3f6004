from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from dbnivec.errors import InputError
from dbnivec.models.dbn.rbm import Rbm, RbmSettings, pretrain
from dbnivec.models.device import select

SMALL = RbmSettings(hidden=(12, 6), learning_rate=0.02, epochs=6, batch_size=64)


def frames(count=2000):
    """Standardised vectors that lie near a plane."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(count, 2)) @ rng.normal(size=(2, 8)) + 0.1 * rng.normal(size=(count, 8))
    return (x / x.std(0)).astype(np.float32)


@pytest.mark.parametrize(
    ("units", "gaussian"), [("nrelu", True), ("bernoulli", True), ("bernoulli", False)]
)
def test_contrastive_divergence_equals_its_obvious_form(units, gaussian):
    rng = np.random.default_rng(1)
    w, b, c = rng.normal(0, 0.4, (7, 5)), rng.normal(size=5), rng.normal(size=7)
    v0, noise = rng.random((64, 5)), rng.random((64, 7))
    mean = expit if units == "bernoulli" else lambda x: x.clip(0, 1)
    x = v0 @ w.T + c
    sample = expit(x) > noise if units == "bernoulli" else mean(x + noise * np.sqrt(expit(x)))
    v1 = sample @ w + b if gaussian else expit(sample @ w + b)
    h0, h1 = mean(x), mean(v1 @ w.T + c)

    on = select("cpu")
    rbm = Rbm(np.column_stack([w, c]), units, gaussian, 64, on)
    rbm.parameters[-1, :-1] = b
    ascent = -rbm.gradient(on.put(np.vstack([v0.T, np.ones(64)])), on.put(noise.T))

    np.testing.assert_allclose(ascent[:-1, :-1], h0.T @ v0 - h1.T @ v1, atol=1e-4)
    np.testing.assert_allclose(ascent[-1, :-1], (v0 - v1).sum(0), atol=1e-4)
    np.testing.assert_allclose(ascent[:-1, -1], (h0 - h1).sum(0), atol=1e-4)


@pytest.mark.parametrize("units", ["nrelu", "bernoulli"])
def test_every_layer_learns_to_reconstruct(units):
    settings = replace(SMALL, units=units, momentum=0.9)
    stack, history = pretrain(np.array_split(frames(), 3), settings, 0)
    assert stack.forward(frames()).shape == (2000, 6)
    for errors in history["reconstruction_error"]:
        assert len(errors) == 6
        assert errors[-1] < 0.9 * errors[0]


def test_the_seed_decides_the_result_on_numpy_and_torch_alike(torch_device):
    first, again, other, on_torch = (
        pretrain([frames(300), frames()[:0]], SMALL, seed, device)[0].layers[-1]
        for seed, device in [(0, "cpu"), (0, "cpu"), (1, "cpu"), (0, torch_device)]
    )
    np.testing.assert_array_equal(first, again)
    np.testing.assert_allclose(first, on_torch, atol=1e-5)
    assert abs(first - other).max() > 0.01


def test_the_first_layer_starts_from_its_own_variance():
    settings = RbmSettings(hidden=(500, 50), epochs=0, first_variance=0.04)
    first, second = pretrain([frames(10)], settings, 0)[0].layers
    assert first[:, :-1].var() == pytest.approx(0.04, rel=0.1)
    assert second[:, :-1].var() == pytest.approx(0.01, rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("units", ["nrelu", "bernoulli"])
@pytest.mark.parametrize("rate", [5.0, 1e6])
def test_divergence_names_layer_and_epoch(units, rate):
    with pytest.raises(InputError, match=r"layer 1, epoch 1; lower its learning_rate"):
        pretrain([frames()], replace(SMALL, units=units, learning_rate=rate), 0)


def test_no_examples_are_refused():
    with pytest.raises(InputError, match="no examples"):
        pretrain([frames()[:0]], SMALL, 0)
