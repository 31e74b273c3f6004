from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.functional import conv1d, conv2d, linear

from dbnivec.models.convnets.voice_net import KERNELS, logits
from dbnivec.models.convnets.voice_training import (
    Batch,
    VoiceNetSettings,
    random_net,
    train_voice_net,
)

SMALL = VoiceNetSettings(channels=8, layers=4, epochs=1, least_updates=1, batch_size=16)


def with_torchs_layers(net, spectrum, prosody):
    """The network in the usual channels-first form."""
    image = spectrum[None]
    for layer, kernel in zip(net.spectral, KERNELS, strict=True):
        weights = layer.weights.unflatten(1, (*kernel, -1)).permute(0, 3, 1, 2)
        image = conv2d(image, weights, layer.biases, 2, [size // 2 - 1 for size in kernel]).relu()
    steps = torch.hstack([image.permute(1, 2, 0).flatten(1), prosody.reshape(image.shape[1], -1)])
    states = linear(steps, net.entry.weights, net.entry.biases).T
    for number, layer in enumerate(net.temporal):
        weights = layer.weights.unflatten(1, (3, -1)).mT
        states = states + conv1d(states.relu(), weights, layer.biases, 1, "same", 2**number)
    top = linear(states.T.relu(), net.top.weights, net.top.biases).relu()
    pooled = torch.cat([top.mean(0), (top.square().mean(0) + 1e-4).sqrt()])
    return linear(pooled, net.head.weights, net.head.biases).softmax(0)


@pytest.mark.parametrize("frames", [4, 23, 100])
def test_the_forward_pass_equals_torchs_layers_on_arrays_and_on_tensors(frames):
    rng, net = np.random.default_rng(0), random_net(8, 2, 5, SMALL, seed=0)
    net = net.converted(lambda x: x + rng.normal(0, 0.1, x.shape).astype(np.float32))
    inputs = [rng.standard_normal((frames, width), np.float32) for width in (8, 2)]
    torch_net, tensors = net.converted(torch.tensor), list(map(torch.tensor, inputs))
    expected = with_torchs_layers(torch_net, *(each[: frames // 4 * 4] for each in tensors))
    np.testing.assert_allclose(net.probabilities(net.embed(*inputs)), expected, atol=1e-5)
    found = logits(torch_net, *(each[None] for each in tensors))[0].softmax(0)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_training_learns_which_band_is_loud():
    rng = np.random.default_rng(0)

    def batch():
        classes = rng.integers(3, size=16)
        spectra = np.eye(8)[2 * classes, None] + rng.normal(0, 0.5, (16, 12, 8))
        return Batch(spectra, np.zeros((16, 12, 2)), classes)

    settings = replace(SMALL, learning_rate=0.02)
    start, batches = random_net(8, 2, 3, settings, 0), [batch() for _ in range(60)]
    net, _ = train_voice_net(start, lambda: batches, np.full(3, 320), settings, 0)
    spectra, prosody, classes = batch()
    np.testing.assert_array_equal(logits(net, spectra, prosody).argmax(1), classes)
