import numpy as np
import pytest

from dbnivec.features import prosody

SPANS = np.array([[10, 40], [40, 55], [60, 90], [150, 180]])  # a pause before the last


def syllable_features(*inputs):
    return prosody.syllable_features(*inputs, prosody.ProsodyConstants())


def utterance(seed=0, frames=200):
    rng = np.random.default_rng(seed)
    f0 = 150 * 2 ** np.cumsum(rng.normal(0, 0.02, frames))
    return np.column_stack([rng.uniform(0.5, 1, frames), f0]), rng.normal(18, 1, frames)


def test_pitch_features_are_weighted_polynomial_fits():
    contour, weights = np.random.default_rng(0).random((2, 30))
    time = np.linspace(-1, 1, 61)[1::2]
    (found,) = prosody._pitch_features(contour, weights, time, np.zeros(30, int), ridge=0)
    parabola = np.polynomial.legendre.legfit(time, contour, 2, w=np.sqrt(weights))
    np.testing.assert_allclose(found[:3], parabola * [1, 2, 2], atol=1e-6)
    for third, part in enumerate(np.split(np.arange(30), 3)):
        centred = time[part] - time[part].mean()
        slope, mean = np.polyfit(centred, contour[part], 1, w=np.sqrt(weights[part]))
        np.testing.assert_allclose(found[[3 + third, 6 + third]], [mean, slope], atol=1e-6)


def test_energy_and_duration_in_closed_form():
    pitch, _ = utterance()
    own = 2 * np.arctanh(syllable_features(pitch, 0.03 * np.arange(200), SPANS)[:, :14])
    middles = (SPANS.sum(axis=1) - 1) / 2
    np.testing.assert_allclose(own[:, 9], 0.01 * (middles - np.median(middles)), atol=1e-5)
    np.testing.assert_allclose(own[:, 10], 0.1, atol=1e-5)
    ratios = [[1, 1, 2], [0.5, 0.5, 0.5], [1, 2, 1], [1, 1, 1]]
    np.testing.assert_allclose(np.exp(own[:, 11:]), ratios, atol=1e-5)


def test_edges_and_pauses_have_one_stand_in_for_a_neighbour():
    own, preceding, following = np.split(syllable_features(*utterance(), SPANS), 3, axis=1)
    np.testing.assert_array_equal(preceding[1:3], own[:2])
    np.testing.assert_array_equal(following[:2], own[1:3])
    for absent in (preceding[0], preceding[3], following[2], following[3]):
        assert absent.tolist() == [0] * 9 + [-1, 0, -1, 0, 0]


def test_register_and_level_change_nothing():
    pitch, energy = utterance()
    moved = syllable_features(pitch * [1, 1.9], energy - 7, SPANS)
    np.testing.assert_allclose(moved, syllable_features(pitch, energy, SPANS), atol=1e-5)


def test_an_octave_error_in_barely_voiced_frames_hardly_counts():
    pitch, energy = utterance()
    pitch[20:23, 0] = 0.2
    clean = syllable_features(pitch, energy, SPANS)
    pitch[20:23, 1] /= 2
    np.testing.assert_allclose(syllable_features(pitch, energy, SPANS), clean, atol=0.05)


@pytest.mark.parametrize("spans", [[], [[0, 1]], [[3, 3], [3, 5]], [[0, 6], [6, 400], [400, 401]]])
@pytest.mark.parametrize("voicing", [0, 1])
def test_tiny_and_unvoiced_syllables_stay_in_bounds(spans, voicing):
    pitch, energy = utterance(frames=10)
    pitch[:, 0] = voicing
    found = syllable_features(pitch, energy, np.array(spans, int).reshape(-1, 2))
    assert found.shape == (len(spans), 42) and np.all(abs(found) <= 1)
