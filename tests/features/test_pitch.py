import numpy as np
import pytest

from benchmarks import pitch_errors
from benchmarks.voices import VOICES, Voice, speak
from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, num_frames
from dbnivec.features.pitch import VOICED, PitchSettings, pitch
from dbnivec.kernels import pitch as kernels


def track(samples, **framing):
    return pitch(np.asarray(samples, np.float32), MfccSettings(**framing), PitchSettings())


def buzz(f0, rate=16000):
    """Five harmonics of a pitch that is given for each sample."""
    return sum(1000 / k * np.sin(2 * np.pi * k * np.cumsum(f0) / rate) for k in range(1, 6))


@pytest.mark.parametrize("f0", [55, 83, 120, 217, 400, 580])
@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_a_steady_pitch_is_found_within_half_a_per_cent(f0, rate):
    voicing, found = track(buzz(np.full(rate // 2, f0), rate), sample_frequency=rate)[3:-3].T
    assert found == pytest.approx(f0, rel=0.005)
    assert voicing.min() > 0.9


@pytest.mark.parametrize(("snip_edges", "first_centre"), [(True, 200), (False, 80)])
def test_a_glide_is_measured_at_the_middle_of_each_mfcc_frame(snip_edges, first_centre):
    f0 = 120 * 2 ** np.linspace(0, 1, 8000)
    found = track(buzz(f0), snip_edges=snip_edges)[:, 1]
    error = found / f0[first_centre + 160 * np.arange(len(found))] - 1
    assert abs(error[3:-3].mean()) < 0.003  # half a frame early or late would be 0.007


@pytest.mark.parametrize("name", VOICES)
def test_gross_errors_on_synthetic_voices(name):
    limit = 15 if VOICES[name].snr == 0 else 3
    signals, truths = pitch_errors.synthetic(name, range(4))
    assert pitch_errors.gross_errors(pitch_errors.ours(signals), truths) < limit


def test_no_more_gross_errors_than_kaldi(kaldi):
    conditions = [pitch_errors.synthetic(name, range(2)) for name in VOICES]
    signals, truths = (
        [each for part in side for each in part] for side in zip(*conditions, strict=True)
    )
    ours = pitch_errors.gross_errors(pitch_errors.ours(signals), truths)
    assert ours <= pitch_errors.gross_errors(pitch_errors.kaldi(signals), truths)


def test_real_speech_agrees_with_praat(corpora):
    pytest.importorskip("parselmouth")
    signals = [audio.load(path) for path in audio.find_audio(corpora / "emodb")[::60]]
    truths = [pitch_errors.praat_voiced(samples) for samples in signals]
    assert pitch_errors.gross_errors(pitch_errors.ours(signals), truths) < 6


def test_an_unvoiced_stretch_is_bridged():
    hiss = 200 * np.diff(np.random.default_rng(0).standard_normal(3201))
    voicing, f0 = track(np.r_[buzz(np.full(4000, 100)), hiss, buzz(np.full(4000, 140))]).T
    assert voicing[28:40].max() < VOICED
    assert np.all(np.diff(f0[26:42]) > 0) and f0[26] > 95 and f0[42] < 145


def test_level_offset_and_leading_silence_change_nothing():
    samples, _ = speak(Voice(), seed=0)
    plain = track(samples)
    voiced = plain[:, 0] > VOICED
    for changed in (samples / 100, samples + 3000, np.r_[np.zeros(160 * 500), samples]):
        np.testing.assert_allclose(track(changed)[-len(plain) :][voiced], plain[voiced], rtol=0.01)


@pytest.mark.parametrize("length", [0, 1, 79, 80, 399, 400, 401, 960, 16001])
@pytest.mark.parametrize("snip_edges", [True, False])
@pytest.mark.parametrize("level", [0, 1000])
def test_silence_is_unvoiced_with_one_finite_row_per_frame(length, snip_edges, level):
    found = track(np.full(length, level), snip_edges=snip_edges)
    assert found.shape == (num_frames(length, MfccSettings(snip_edges=snip_edges)), 2)
    assert np.all(found[:, 0] == 0) and np.all(found[:, 1] >= 50)


def test_an_empty_range_is_refused():
    with pytest.raises(InputError, match="max_f0"):
        PitchSettings(min_f0=300, max_f0=200)


def test_correlation_kernels_match_numpy():
    signal = np.random.default_rng(0).standard_normal(5000).astype(np.float32)
    taps = np.hanning(9).astype(np.float32)
    expected = np.convolve(signal, taps, "valid")
    np.testing.assert_allclose(kernels.convolve(signal, taps), expected, atol=1e-5)

    (found,), (power,) = kernels.nccf(signal, np.array([300]), 85)
    start = 300 - kernels.WINDOW // 2
    windows = np.lib.stride_tricks.sliding_window_view(signal, kernels.WINDOW)
    early, late = windows[start - np.arange(85) // 2], windows[start + np.arange(1, 86) // 2]
    cosines = (early * late).sum(1) / np.sqrt((early**2).sum(1) * (late**2).sum(1))
    np.testing.assert_allclose(found, cosines, atol=1e-5)
    assert power == pytest.approx(np.mean(windows[start] ** 2), rel=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_the_path_scores_as_well_as_a_full_viterbi_search(seed):
    rng = np.random.default_rng(seed)
    evidence, weights, prior = (rng.random(shape, np.float32) for shape in ((60, 40), 60, 40))
    distance = abs(np.arange(40)[:, None] - np.arange(40))
    costs = np.where(distance > kernels.REACH, 0.4, np.minimum(0.01 * distance**2, 0.4))
    gains = weights[:, None] * (evidence + prior)
    best = gains[0]
    for gain in gains[1:]:
        best = (best - costs).max(axis=1) + gain
    path = kernels.best_path(evidence, weights, prior, 0.01, 0.4)
    score = gains[np.arange(60), path].sum() - costs[path[:-1], path[1:]].sum()
    assert score == pytest.approx(best.max(), abs=1e-4)
