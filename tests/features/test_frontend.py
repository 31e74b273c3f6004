from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import minimum_filter1d
from sklearn.preprocessing import normalize

from dbnivec import audio
from dbnivec.features.frontend import FrontendSettings, frame_features
from dbnivec.features.mfcc import MfccSettings, add_deltas, mfcc, num_frames
from dbnivec.features.neighbours import least_beside
from dbnivec.kaldi.tables import read_matrices
from dbnivec.models.gmm import GmmSettings, train_gmm
from dbnivec.models.ivector.extractor import IvectorSettings, baum_welch, train_extractor
from dbnivec.models.svm.classifiers import LinearSvmSettings, train_linear_svm
from tests.kaldi.tools import dbnivec, largest_difference, save, shell

RATE = 16000
MFCC, FRONTEND = MfccSettings(), FrontendSettings()
FRAMINGS = [
    MFCC,
    MfccSettings(snip_edges=False, frame_length=32.0, frame_shift=12.5),
    MfccSettings(use_energy=False, num_mel_bins=40, num_ceps=40),
]
quick = settings(max_examples=40, deadline=None, derandomize=True, database=None)
seeds, framings, lengths = st.integers(0, 999), st.sampled_from(FRAMINGS), st.integers(0, 2 * RATE)


def noise(count, deviation, seed=0):
    return np.random.default_rng(seed).normal(0, deviation, count).astype(np.float32)


def syllables(seed, count=5):
    """Synthetic speech that starts and stops abruptly: bursts of noise, 0.2 s each."""
    swell = np.abs(np.cos(np.pi * np.arange(count * 3200 + seed) / 3200)) ** 3
    return (0.06 + swell.astype(np.float32)) * noise(len(swell), 3000, seed)


def features(samples, framing=MFCC):
    return frame_features(samples, framing, FRONTEND)[0]


@quick
@given(lengths, framings)
def test_with_both_switches_off_it_is_kaldis(length, framing):
    samples, framing = noise(length, 100), replace(framing, dither=1.0)
    frames, kept = frame_features(samples, framing, FrontendSettings(False, False), seed=3)
    assert np.array_equal(frames, add_deltas(mfcc(samples, framing, 3)))
    assert kept.tolist() == [True] * len(frames)


@quick
@given(seeds, framings, st.floats(-40, 20))
def test_the_level_does_not_matter(seed, framing, decibels):
    speech = np.pad(syllables(seed), 4000)
    scaled = features(speech * 10 ** (decibels / 20), framing)
    np.testing.assert_allclose(scaled, features(speech, framing), atol=0.01)


@quick
@given(seeds, framings, lengths, lengths)
def test_digital_silence_does_not_matter(seed, framing, before, after):
    padded = features(np.pad(syllables(seed), (before, after)), framing)
    np.testing.assert_allclose(padded, features(syllables(seed), framing), atol=1e-3)


@quick
@given(seeds, lengths, lengths)
def test_faint_noise_does_not_matter(seed, before, after):
    padded = np.concatenate([noise(before, 10), syllables(seed), noise(after, 10)])
    np.testing.assert_allclose(features(padded), features(syllables(seed)), atol=1e-3)


@quick
@given(st.integers(0, 3000), framings, st.sampled_from([0, 1000]), st.sampled_from([0.0, 1e300]))
def test_a_frame_is_always_kept(length, framing, deviation, extreme):
    for frontend in FRONTEND, FrontendSettings(True, True, 0.5, *[extreme] * 5):
        frames, kept = frame_features(noise(length, deviation), framing, frontend)
        assert len(kept) == num_frames(length, framing)
        assert len(frames) == kept.sum() >= min(1, len(kept))
        assert frames.dtype == np.float32 and np.isfinite(frames).all()


def test_the_level_goes_and_half_the_mean_shape_stays():
    plain = frame_features(syllables(0), MFCC, replace(FRONTEND, subtract_mean=False))[0].mean(0)
    means = features(syllables(0)).mean(0)
    np.testing.assert_allclose(means[:13], [0, *plain[1:13] / 2], atol=1e-3)


def test_the_mask_is_the_speech_and_not_a_long_pause():
    parts = [np.zeros(RATE), syllables(0), noise(RATE, 10), syllables(0), np.zeros(RATE)]
    kept = frame_features(np.concatenate(parts), MFCC, FRONTEND)[1]
    np.testing.assert_allclose(np.flatnonzero(np.diff(kept)), [100, 200, 300, 400], atol=6)


@pytest.mark.parametrize(
    "other",
    [np.tile(np.pad(noise(80, 30000), 1500), 10), noise(RATE // 2, 1500)],
    ids=["clicks 50 dB louder", "a shout 24 dB louder"],
)
def test_soft_speech_is_kept_beside_a_loud_sound(other):
    samples = np.concatenate([syllables(0) / 30, np.zeros(RATE), other])
    kept = frame_features(samples, MFCC, FRONTEND)[1]
    assert kept[20:100:20].all()  # the peak of each syllable


def test_steady_noise_is_dropped_though_it_is_as_loud_as_soft_speech():
    samples = np.pad(syllables(0), RATE) + noise(3 * RATE, 300)
    kept = frame_features(samples, MFCC, FRONTEND)[1]
    assert kept[100:200].all() and not kept[:70].any() and not kept[230:].any()


@quick
@given(st.integers(1, 50), st.integers(0, 30))
def test_running_minima_are_scipys(length, reach):
    values = noise(length, 1)
    for ours, origin in zip(
        least_beside(values, reach), (reach // 2, -((reach + 1) // 2)), strict=True
    ):
        theirs = minimum_filter1d(values, reach + 1, mode="nearest", origin=origin)
        assert np.array_equal(ours, theirs)


@pytest.fixture
def wav(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wav.scp").write_text("a a.wav\n")
    return audio.load(save("a.wav", np.pad(syllables(0), RATE) / 32768 + noise(3 * RATE, 3e-4)))


@pytest.mark.parametrize(
    ("options", "frontend"),
    [
        ("--drop-silence --subtract-mean --shape-share=0.5", FRONTEND),
        ("--drop-silence --speech-range=9", FrontendSettings(True, False, speech_range=9.0)),
        ("--subtract-mean=false", FrontendSettings(False, False)),
    ],
)
def test_the_table_tool_makes_the_same_features(wav, options, frontend):
    dbnivec(f"compute-mfcc --deltas {options} scp:wav.scp ark:feats")
    assert np.array_equal(
        next(read_matrices("ark:feats"))[1], frame_features(wav, MFCC, frontend)[0]
    )


@pytest.mark.usefixtures("kaldi", "wav")
def test_the_mean_is_subtracted_as_in_kaldi():
    shell("compute-mfcc-feats --dither=0 --subtract-mean scp:wav.scp ark:theirs")
    dbnivec("compute-mfcc --subtract-mean scp:wav.scp ark:ours")
    assert largest_difference(read_matrices("ark:ours"), read_matrices("ark:theirs")) < 1e-3


def test_labels_of_real_speech_stay(corpora):
    paths = sorted((corpora / "emodb").rglob("[01]?[ab]????.*"))[::2]
    train, test = ([path for path in paths if (path.stem < "14") == side] for side in (True, False))
    frames = [features(audio.load(path)) for path in train]
    ubm = train_gmm([np.concatenate(frames)], GmmSettings(num_iters=3), 0)[0]

    def stats(utterances):
        pairs = [baum_welch(each, ubm.posteriors(each)) for each in utterances]
        return tuple(map(np.array, zip(*pairs, strict=True)))

    extractor = train_extractor(ubm, [stats(frames)], IvectorSettings(num_iters=3), 0)[0]
    emotions = np.array(["WLEAFTN".index(path.stem[5]) for path in train])
    vectors, speakers = normalize(extractor.extract(*stats(frames))), [p.stem[:2] for p in train]
    svm = train_linear_svm(vectors, emotions, speakers, 7, LinearSvmSettings(), 0)

    def labels(waves):
        return svm.probabilities(normalize(extractor.extract(*stats(map(features, waves))))).argmax(
            1
        )

    waves = [audio.load(path) for path in test]
    original = labels(waves)
    assert len(set(original)) >= 5
    for change in (
        lambda wave, _: np.round(wave / 4),
        lambda wave, n: np.pad(wave, (2 * RATE + n, 0)),
        lambda wave, n: np.concatenate([noise(2 * RATE + n, 30), wave, noise(2 * RATE, 30)]),
    ):
        assert np.mean(labels(map(change, waves, range(len(waves)))) == original) >= 0.95
