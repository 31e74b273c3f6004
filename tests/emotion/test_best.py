"""The parts of the system `best`, on synthetic vowels."""

import numpy as np
import pytest
from scipy import signal, stats

from dbnivec.emotion.best import (
    BestConstants,
    describe_voice,
    network_inputs,
    product_of_members,
    supervector,
)
from dbnivec.features import perturbation, voice
from dbnivec.features.mfcc import mel_filters
from dbnivec.models.gmm import Gmm
from dbnivec.pipeline.synthesis import FORMANTS, vowel

BEST = BestConstants()


@pytest.fixture(scope="module")
def speech():
    vowels = [vowel(np.geomspace(120, 180, 3200), formants) for formants in FORMANTS.values()]
    samples = np.pad(3000 * np.concatenate(vowels), 3200)
    return (samples + np.random.default_rng(0).normal(0, 10, len(samples))).astype(np.float32)


def spectrum(samples):
    return voice.log_spectrum(
        voice.voice_frames(samples.astype(np.float32), BEST.voice), BEST.voice
    )[0]


def test_level_and_surrounding_silence_change_nothing(speech):
    np.testing.assert_allclose(spectrum(np.pad(speech, 16000) / 20), spectrum(speech), atol=0.02)


def test_a_microphones_colour_is_removed(speech):
    coloured = signal.lfilter([1, -0.6], 1, speech).astype(np.float32)  # a tilt of 12 dB
    ours, theirs = (voice.voice_frames(each, BEST.voice) for each in (speech, coloured))
    before = np.log(ours[:, : voice.BANDS].mean(0) / theirs[:, : voice.BANDS].mean(0))
    after = spectrum(speech).mean(0) - spectrum(coloured).mean(0)
    assert after.std() < before.std() / 4


@pytest.mark.parametrize("samples", [np.zeros(0), np.zeros(8000), np.ones(100), np.eye(1, 900)[0]])
def test_audio_without_speech_gives_finite_features(samples):
    frames, vector = describe_voice(samples.astype(np.float32), BEST)
    batch = perturbation.perturbed(frames[None], np.random.default_rng(0))
    assert all(np.isfinite(each).all() for each in (vector, *network_inputs(batch, BEST.voice)))


def test_functionals_hold_the_moments_of_pitch(speech):
    frames, vector = describe_voice(speech, BEST)
    octaves = frames[:, voice.OCTAVES]
    kurtosis = stats.kurtosis(octaves, fisher=False)
    assert vector[38] == pytest.approx(octaves.mean(), abs=1e-5)
    assert vector[80 + 38] == pytest.approx(np.log(octaves.std()), abs=0.02)
    assert vector[720 + 38] == pytest.approx(np.arcsinh(stats.skew(octaves)), abs=0.03)
    assert vector[800 + 38] == pytest.approx(np.log(kurtosis + 0.1), abs=0.03)


@pytest.mark.parametrize("band", [8, 20, 40])
def test_a_warp_multiplies_frequencies(band):
    filters = mel_filters(voice.FRAMING)
    centres = filters @ np.arange(filters.shape[1]) / filters.sum(1)
    sources = centres @ perturbation.frequency_warps(np.log([[[1.1]]]))[0]
    assert centres[band] / sources[band] == pytest.approx(1.1, abs=0.015)


def test_the_supervector_of_frames_beside_one_mean():
    ubm = Gmm(np.full(2, 0.5), np.array([[0.0], [100.0]]), np.array([[4.0], [1.0]]))
    shift = 3 / 2 * np.sqrt(12 / (12 + 4))  # in deviations, and shrunk by the relevance factor
    found = supervector(ubm, np.full((12, 1), 3, np.float32), relevance=4)
    np.testing.assert_allclose(found, [shift, 0, 1, 0], atol=1e-5)


def test_two_sure_svms_cannot_overrule_a_sure_network():
    assert (
        product_of_members(np.array([[0.9, 0.05, 0.05], [0, 1, 0], [0, 1, 0]]), BEST).argmax() == 0
    )
    assert product_of_members(np.array([[0.5, 0.4, 0.1], [0, 1, 0], [0, 1, 0]]), BEST).argmax() == 1
