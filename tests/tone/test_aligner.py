from dataclasses import replace

import numpy as np
import pytest

from benchmarks import boundaries
from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, mfcc
from dbnivec.models.hmm import HmmSettings
from dbnivec.tone.aligner_training import train_aligner
from dbnivec.tone.alignment import outlier_threshold
from dbnivec.tone.articulation import (
    CATEGORIES,
    CATEGORY_OF_UNIT,
    TRAINING,
    ArticulationSettings,
    train_articulation,
)
from dbnivec.tone.search import UNITS
from dbnivec.tone.synthesis import speak
from dbnivec.tone.text import syllables

BASES = ["ma", "mi", "bu", "ba", "she", "shu", "xi", "mo"]


def utterances(count, seed, length=8):
    """Synthetic, as (samples, syllables, true times)."""
    rng = np.random.default_rng(seed)
    for _ in range(count):
        text = syllables(" ".join(f"{b}{rng.integers(1, 6)}" for b in rng.choice(BASES, length)))
        samples, times = speak(text, rng.uniform(100, 220), rng)
        yield samples, text, times


def cepstra(samples):
    return mfcc(samples, MfccSettings())


@pytest.fixture(scope="module")
def aligner():
    samples, texts, _ = zip(*utterances(50, seed=0), strict=True)
    return train_aligner([cepstra(x) for x in samples], texts, HmmSettings(num_iters=8))[0]


def test_synthetic_boundaries_are_within_30_ms(aligner):
    errors = [aligner.align(cepstra(x), text).spans / 100 - t for x, text, t in utterances(20, 1)]
    assert np.mean(np.abs(errors) <= 0.03) >= 0.9


@pytest.mark.skipif(not boundaries.GCIN.is_dir(), reason="needs Debian's gcin-voice")
def test_boundaries_of_real_spliced_syllables_are_within_30_ms():
    errors = boundaries.measure([boundaries.recordings("5", step=3)], count=60)
    assert np.mean(errors <= 30) >= 0.9


def test_neither_tones_nor_level_move_a_boundary(aligner):
    samples, text, _ = next(utterances(1, seed=2))
    expected = aligner.align(cepstra(samples), text).units
    toneless = [replace(each, tone=None) for each in text]
    np.testing.assert_array_equal(aligner.align(cepstra(samples / 8), toneless).units, expected)


@pytest.mark.parametrize("noise", [0, 15])
@pytest.mark.parametrize("seconds", [0, 0.2, 5])
def test_a_lone_syllable_is_found_in_any_silence(aligner, seconds, noise):
    for samples, text, times in utterances(5, seed=3, length=1):
        start, end = (times[0] * 16000).astype(int)
        padded = np.pad(samples[start:end], int(seconds * 16000))
        padded += np.random.default_rng(0).normal(0, noise, len(padded))
        spans = aligner.align(cepstra(padded), text).spans
        np.testing.assert_allclose(spans / 100, times - times[0, 0] + seconds, atol=0.05)


def test_a_syllable_of_60_ms_is_kept(aligner):
    samples, text, times = next(utterances(1, seed=4, length=1))
    end = int(times[0, 1] * 16000)
    mfccs = cepstra(samples[end - 960 : end])
    assert aligner.align(mfccs, text).spans.tolist() == [[0, 4]]
    with pytest.raises(InputError, match="5 syllables cannot fit in 4 frames"):
        aligner.align(mfccs, text * 5)


def test_another_utterances_transcript_is_flagged(aligner):
    samples, texts, _ = zip(*utterances(20, seed=5), strict=True)

    given = [*texts[:17], *texts[:3]]
    fits = [aligner.align(cepstra(x), text).fit for x, text in zip(samples, given, strict=True)]
    assert np.flatnonzero(np.array(fits) < outlier_threshold(fits)).tolist() == [17, 18, 19]


def test_given_words_keep_their_edges_and_are_split_into_syllables(aligner):
    samples, text, times = next(utterances(1, seed=6, length=3))
    (a, b), (c, _), (_, d) = np.round(times * 100).astype(int)
    found = aligner.align(cepstra(samples), text, np.array([[a + 2, b - 2, 1], [c, d, 2]]))
    assert found.spans.ravel()[[0, 1, 2, 5]].tolist() == [a + 2, b - 2, c, d]
    assert found.spans[1, 1] == found.spans[2, 0] == pytest.approx(times[2, 0] * 100, abs=3)


def test_articulatory_features_name_the_final_of_unseen_speech(aligner):
    def aligned(count, seed):
        for samples, text, _ in utterances(count, seed):
            mfccs = cepstra(samples)
            yield aligner.normalised(mfccs), aligner.align(mfccs, text), text

    frames, alignments, _ = zip(*aligned(40, seed=7), strict=True)
    units = [each.units for each in alignments]
    settings = ArticulationSettings(first_hidden=(128,), training=replace(TRAINING, epochs=10))
    networks, _ = train_articulation(frames, units, settings, seed=0)
    for frames, alignment, text in aligned(3, seed=8):
        features = networks.features(frames, alignment.spans)
        assert features.shape == (8, len(CATEGORIES)) == (8, 19)
        np.testing.assert_allclose(features.sum(axis=1), 1, atol=1e-5)
        finals = CATEGORY_OF_UNIT[[UNITS.index(each.final) for each in text]]
        np.testing.assert_array_equal(4 + features[:, 4:].argmax(axis=1), finals)
