from dataclasses import replace

import numpy as np
import pytest

from benchmarks.voices import Voice, speak
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import VOICED, PitchSettings, pitch
from dbnivec.models.convnets.syllable_training import IGNORED, NetworkSettings
from dbnivec.storage import store
from dbnivec.tone.best.augment import cut, perturb_audio
from dbnivec.tone.best.citation import citation_forms, shorten_thirds
from dbnivec.tone.best.contours import (
    OCTAVES,
    POINTS,
    ContourConstants,
    Contours,
    network_inputs,
    sample_contours,
)
from dbnivec.tone.best.model import BestSettings, ContourModel, _batches, train_contour_model
from dbnivec.tone.text.pinyin import inventory

CONSTANTS = ContourConstants()
SHAPES = {1: (0.3, 0.3), 2: (-0.1, 0.3), 3: (-0.2, -0.5), 4: (0.4, -0.3)}  # octaves, start and end


def speech(tones, seed=0):
    rng = np.random.default_rng(seed)
    octaves = np.concatenate([np.linspace(*SHAPES[tone], 20) for tone in tones])
    track = np.column_stack([np.full(len(octaves), 0.9), 120 * 2**octaves])
    spans = 20 * (np.arange(len(tones))[:, None] + [0, 1])
    return rng.normal(0, 1, (len(track), 13)), track, spans


def contours(tones, seed=0):
    return sample_contours(*speech(tones, seed), frame_seconds=0.01)


def test_points_are_evenly_spaced_within_each_syllable():
    ramp = np.arange(100.0)
    track, spans = np.column_stack([ramp, 2**ramp]), np.array([[10, 42], [50, 58]])
    found = sample_contours(ramp[:, None], track, spans, 0.01)
    expected = [10.5 + 2 * np.arange(POINTS), 49.75 + np.arange(POINTS) / 2]
    np.testing.assert_allclose(found.points, np.dstack([expected] * 3))
    np.testing.assert_allclose([*found.seconds, found.pauses[1]], [0.32, 0.08, 0.08])


def test_inputs_ignore_level_microphone_and_other_utterances():
    own = contours([1, 2, 3, 4])
    coloured = own._replace(points=own.points + np.r_[0, 0, np.arange(5, 18)])
    among = Contours.joined([contours([4, 4], seed=1), coloured, contours([3], seed=2)])
    np.testing.assert_allclose(
        network_inputs(among, CONSTANTS)[2:6], network_inputs(own, CONSTANTS), atol=1e-4
    )


def test_one_unvoiced_frame_gives_finite_inputs():
    lone = sample_contours(np.zeros((1, 13)), np.array([[0.0, 50]]), np.array([[0, 1]]), 0.01)
    assert np.isfinite(network_inputs(lone, CONSTANTS)).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_perturbed_copy_has_the_speed_that_it_reports(seed):
    samples, _ = speak(Voice(), seed)
    copy, speed = perturb_audio(samples, 16000, seed % 2 == 1, np.random.default_rng(seed))
    assert len(copy) == pytest.approx(len(samples) / speed, abs=2)
    before, after = (pitch(each, MfccSettings(), PitchSettings()) for each in (samples, copy))
    voiced = np.flatnonzero(before[:, 0] > VOICED)
    ratios = after[(voiced / speed).astype(int), 1] / before[voiced, 1]
    assert np.median(ratios) == pytest.approx(speed, rel=0.03)


def test_citation_forms_have_their_tones_shapes():
    cited, tones = citation_forms(contours([4]), np.zeros(400, int), 1, np.random.default_rng(0))
    means = {tone: cited.points[tones == tone, :, OCTAVES].mean(0) for tone in SHAPES}
    assert np.ptp(means[1]) < 0.1
    assert means[2][-1] - means[2][0] > 0.15 and means[4][0] - means[4][-1] > 0.4
    assert means[3].mean() < min(means[tone].mean() for tone in (1, 2, 4))


def test_synthetic_words_follow_sandhi_and_have_short_neutral_tones():
    words, tones = citation_forms(contours([4]), np.zeros(2000, int), 2, np.random.default_rng(0))
    (first, second), ratios = tones.reshape(-1, 2).T, words.seconds[1::2] / words.seconds[::2]
    assert set(first) == {1, 2, 3, 4} and set(second[first == 3]) == {0, 1, 2, 4}
    assert ratios[second == 0].max() <= 1 <= ratios[second != 0].min()
    ends = words.points[1::2, -3, OCTAVES]
    neutral = {tone: ends[(first == tone) & (second == 0)].mean() for tone in SHAPES}
    assert max(neutral, key=neutral.get) == 3  # it is high only after a third tone


def test_a_shortened_third_tone_loses_its_rise_and_nothing_else_changes():
    dips = Contours.joined([contours([3])] * 100)
    dips.points[..., OCTAVES] = abs(np.linspace(-0.7, 0.3, POINTS))
    before, chosen = dips.points.copy(), np.arange(100) < 50
    shorten_thirds(dips, chosen, np.random.default_rng(0))
    changed = (dips.points != before).any(axis=(1, 2))
    assert 10 < changed[:50].sum() < 40 and not changed[50:].any()
    assert (np.diff(dips.points[changed, :, OCTAVES]) < 0).all()


def test_no_syllable_is_cut_out_of_a_sentence_alone():
    assert cut(np.arange(5, 300), 1, 128, np.random.default_rng(0)).min() == 2


def test_cutting_keeps_every_utterance_boundary():
    sizes = np.array([1, 40, 7, 300])
    pieces = cut(sizes, 0.5, 128, np.random.default_rng(0))
    assert set(np.cumsum(sizes)) <= set(np.cumsum(pieces)) and pieces.sum() == sizes.sum()
    assert pieces.min() >= 1 and pieces.max() <= 128


def test_an_epoch_holds_each_syllable_once():
    corpus = Contours.joined([contours([1, 2, 3] * 5)] * 200)
    numbered = np.arange(3000)[:, None].repeat(3, axis=1)
    settings, rng = BestSettings(citation_share=0), np.random.default_rng(0)
    batches = _batches([corpus], numbered, settings, CONSTANTS, rng)
    seen = np.concatenate([batch.classes[:, 0] for _, batch in batches])
    assert sorted(seen[seen != IGNORED]) == list(range(3000))


def test_a_trained_model_recognises_tones_and_survives_saving(tmp_path):
    tones = np.random.default_rng(0).integers(1, 5, (41, 10))
    corpus = Contours.joined([contours(row, seed) for seed, row in enumerate(tones[1:], 1)])
    labels = [replace(inventory()["ma"], tone=tone) for tone in tones[1:].ravel()]
    network = NetworkSettings(1, 8, 1, 16, epochs=10, batch_size=64, learning_rate=0.02)
    model, _ = train_contour_model([corpus], labels, 0.01, BestSettings(2, network=network), seed=0)
    scores = model.probabilities(*speech(tones[0]))
    assert scores.argmax(axis=1).tolist() == tones[0].tolist()
    store.save(tmp_path / "model", model)
    loaded = store.load(tmp_path / "model", ContourModel)
    np.testing.assert_array_equal(loaded.probabilities(*speech(tones[0])), scores)
