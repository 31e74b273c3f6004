import numpy as np

from dbnivec.features.mfcc import MfccSettings
from dbnivec.models.convnets.frame_net import STRIDE, TAPS, FrameNet, FrameNetSettings
from dbnivec.models.convnets.layers import random_layer
from dbnivec.models.hmm import HmmSettings
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.aligner_training import train_aligner, with_network
from dbnivec.tone.hybrid import Hybrid
from dbnivec.tone.perturbation import Perturber
from tests.tone.test_aligner import cepstra, utterances


def test_a_network_learns_the_gaussians_boundaries_and_is_stored(tmp_path):
    samples, texts, _ = zip(*utterances(30, seed=0), strict=True)
    mfccs = list(map(cepstra, samples))
    first, _ = train_aligner(mfccs, texts, HmmSettings(num_iters=6))
    settings = FrameNetSettings(layers=1, channels=48, epochs=15, learning_rate=0.02)
    trained, _ = with_network(first, mfccs, texts, MfccSettings(), settings, seed=0)
    store.save(tmp_path / "final.hmm", trained)
    aligner = store.load(tmp_path / "final.hmm", Aligner)
    assert isinstance(aligner.hmm, Hybrid)
    errors = [aligner.align(cepstra(x), text).spans / 100 - t for x, text, t in utterances(8, 1)]
    assert np.mean(np.abs(errors) <= 0.03) >= 0.85


def test_a_delay_of_any_length_only_delays_the_posteriors():
    rng = np.random.default_rng(0)
    sizes = (TAPS * STRIDE * 4, 8), (TAPS * 8, 8), (8, STRIDE * 5)
    entry, hidden, head = (random_layer(rng, *size) for size in sizes)
    net, frames = FrameNet(entry, (hidden,), head), rng.normal(size=(61, 4))
    for delay in range(1, 5):
        delayed = net.posteriors(np.vstack([rng.normal(size=(delay, 4)), frames]))
        np.testing.assert_allclose(delayed[delay:][12:-12], net.posteriors(frames)[12:-12])


def test_the_perturbers_white_noise_has_the_cepstrum_of_white_noise():
    rng = np.random.default_rng(0)
    perturber = Perturber(MfccSettings(), rng)
    real = cepstra(rng.normal(0, 100, 80000))[:, 1:].mean(axis=0)
    made = (np.log(perturber.noise(500, slope=0)) @ perturber.dct).mean(axis=0)
    np.testing.assert_allclose(made, real, atol=2)
