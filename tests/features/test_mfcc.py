import subprocess

import kaldiio
import numpy as np
import pytest
import soundfile

from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.features.mfcc import (
    MfccSettings,
    add_deltas,
    liftered_dct,
    mel_filters,
    mfcc,
    num_frames,
    window,
)

HIRES = {"use_energy": False, "num_mel_bins": 40, "num_ceps": 40, "high_freq": -400.0}
CONFIGS = {
    "default": {},
    "8 kHz": {"sample_frequency": 8000.0, "high_freq": 3700.0, "num_ceps": 20},
    "hires": HIRES,
    "mirrored edges": {"snip_edges": False},
    "hamming": {"window_type": "hamming", "frame_length": 32.0, "low_freq": 100.0},
    "hanning": {"window_type": "hanning", "raw_energy": False, "energy_floor": 1e5},
    "sine": {"window_type": "sine", "cepstral_lifter": 0.0, "frame_shift": 12.5},
    "blackman": {"window_type": "blackman", "blackman_coeff": 0.4, "remove_dc_offset": False},
    "rectangular": {"window_type": "rectangular", "preemphasis_coefficient": 0.0},
    "odd sizes": {"sample_frequency": 11025.0, "snip_edges": False},
}


def noise(count, seed=0):
    return np.random.default_rng(seed).normal(50, 1000, count).astype(np.float32)


def kaldi_features(folder, waves, options):
    """Kaldi's MFCCs with deltas for each int16 wave that gives a frame, by index."""
    rate = int(options.get("sample_frequency", 16000))
    for index, wave in enumerate(waves):
        soundfile.write(folder / f"{index}.wav", wave, rate)
    (folder / "wav.scp").write_text("".join(f"{i} {i}.wav\n" for i in range(len(waves))))
    flags = " ".join(f"--{k.replace('_', '-')}={str(v).lower()}" for k, v in options.items())
    command = f"compute-mfcc-feats --dither=0 {flags} scp:wav.scp ark:- | add-deltas ark:- ark:out"
    subprocess.run(command, shell=True, check=True, cwd=folder, capture_output=True)
    return {int(key): feats for key, feats in kaldiio.load_ark(str(folder / "out"))}


@pytest.mark.parametrize("name", CONFIGS)
def test_real_speech_gives_kaldis_features(name, kaldi, corpora, tmp_path):
    settings = MfccSettings(**CONFIGS[name])
    waves = [
        audio.load(path, int(settings.sample_frequency)).clip(-32768, 32767).astype(np.int16)
        for path in audio.find_audio(corpora / "emodb")[::30]
    ]
    expected = kaldi_features(tmp_path, waves, CONFIGS[name])
    for index, wave in enumerate(waves):
        np.testing.assert_allclose(add_deltas(mfcc(wave, settings)), expected[index], 0, 1e-3)


@pytest.mark.parametrize("snip_edges", [True, False])
def test_short_and_silent_waves_give_kaldis_features(snip_edges, kaldi, tmp_path):
    settings = MfccSettings(snip_edges=snip_edges)
    waves = [noise(n).astype(np.int16) for n in (1, 79, 80, 150, 399, 400, 559, 560, 960)]
    waves.append(np.zeros(1000, np.int16))
    expected = kaldi_features(tmp_path, waves, {"snip_edges": snip_edges})
    for index, wave in enumerate(waves):
        feats = add_deltas(mfcc(wave, settings))
        assert len(feats) == num_frames(len(wave), settings)
        np.testing.assert_allclose(feats, expected.get(index, np.zeros((0, 39))), 0, 1e-3)


def obvious_mfcc(samples, settings):
    rows = []
    for t in range(num_frames(len(samples), settings)):
        frame = samples[t * settings.window_shift :][: settings.window_size].astype(np.float64)
        frame -= frame.mean()
        emphasised = frame - settings.preemphasis_coefficient * np.append(frame[0], frame[:-1])
        power = abs(np.fft.rfft(emphasised * window(settings), settings.fft_size)[:-1]) ** 2
        cepstra = np.log(mel_filters(settings) @ power) @ liftered_dct(settings)
        rows.append([np.log(frame @ frame), *cepstra[1:]])
    return np.array(rows)


@pytest.mark.parametrize("seed", range(12))
def test_the_kernel_equals_the_obvious_form(seed):
    rng = np.random.default_rng(seed)
    settings = MfccSettings(
        sample_frequency=rng.choice([8000.0, 16000.0, 44100.0]),
        frame_length=rng.uniform(16, 70),
        frame_shift=rng.uniform(3, 40),
    )
    samples = noise(rng.integers(4000, 12000), seed)
    np.testing.assert_allclose(mfcc(samples, settings), obvious_mfcc(samples, settings), 0, 1e-3)


@pytest.mark.parametrize("size", [9, 16, 17, 400])
@pytest.mark.parametrize("count", [1, 15, 16, 17, 32])
def test_the_kernel_is_right_around_its_block_size(count, size):
    settings = MfccSettings(1000.0, frame_length=size, frame_shift=5, num_mel_bins=3, num_ceps=3)
    samples = noise(size + 5 * (count - 1))
    feats = mfcc(samples, settings)
    assert feats.shape == (count, 3)
    np.testing.assert_allclose(feats, obvious_mfcc(samples, settings), 0, 1e-3)


def test_dither_is_seeded_and_has_the_stated_size():
    silence, settings = np.zeros(16000), MfccSettings(dither=2.0)
    feats = mfcc(silence, settings, seed=1)
    assert np.array_equal(feats, mfcc(silence, settings, seed=1))
    assert not np.array_equal(feats, mfcc(silence, settings, seed=2))
    assert np.exp(feats[:, 0]).mean() == pytest.approx(400 * 2.0**2, rel=0.05)
    assert not silence.any()


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"num_ceps": 40}, "num_mel_bins"),
        ({"high_freq": 9000.0}, "8000 Hz"),
        ({"low_freq": 8000.0}, "low_freq"),
        ({"frame_length": 0.025}, "milliseconds"),
        ({"frame_shift": 0.01}, "milliseconds"),
        ({"num_mel_bins": 200}, "lower num_mel_bins"),
        ({"preemphasis_coefficient": 97.0}, "at most 1"),
        ({"allow_downsample": False}, "always resampled"),
    ],
)
def test_impossible_options_are_refused(options, word):
    with pytest.raises(InputError, match=word):
        MfccSettings(**options)
