"""The parts of the shipped models: degraded copies, the small encoder and the head."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import signal
from sklearn.linear_model import Ridge

from dbnivec.emotion.everyday import READING, Examples, HeadSettings, _ridge, train_head
from dbnivec.features import degradation
from dbnivec.features.encoder import load_whisper
from dbnivec.storage import store
from tests.emotion.encoders import save_whisper

CLASSES = ("angry", "neutral", "sad")


def noise(length, seed=0):
    return np.random.default_rng(seed).normal(0, 0.05, length).astype(np.float32)


def test_the_small_encoder_is_whispers_first_layers(tmp_path, monkeypatch):
    """For 30 s, the one length that the library's forward pass takes."""
    transformers, torch = pytest.importorskip("transformers"), pytest.importorskip("torch")
    monkeypatch.setattr("dbnivec.models.whisper.CHUNK", 480_000)
    model = transformers.AutoModel.from_pretrained(save_whisper(tmp_path / "first"))
    preprocess, wave, inner = transformers.WhisperFeatureExtractor(), noise(480_000), []
    for name, values in model.encoder.named_parameters():
        if "norm" in name or name.endswith("bias"):  # which start as ones and zeros
            values.data += 4 * torch.tensor(noise(len(values), len(name)))
    for layer in model.encoder.layers[1:3]:
        layer.fc2.register_forward_pre_hook(lambda _, x: inner.extend([x[0].mean(1), x[0].std(1)]))
    with torch.no_grad():
        model.encoder(**preprocess(wave, sampling_rate=16000, return_tensors="pt"))
    model.save_pretrained(tmp_path / "shards", max_shard_size="20KB")
    store.save(tmp_path / "small", small := load_whisper(str(tmp_path / "shards"), range(1, 3)))
    found = store.load(tmp_path / "small", type(small)).embedding(wave)
    np.testing.assert_allclose(found, torch.cat(inner, 1)[0], atol=0.02)
    assert np.isfinite(small.embedding(wave[:0])).all()


def test_noise_is_added_at_its_snr():
    added = degradation.with_noise(noise(8000), 7 * noise(8000, 1), 20) - noise(8000)
    assert added.std() == pytest.approx(noise(8000).std() / 10, rel=1e-3)


def test_a_room_has_its_decay_and_its_direct_ratio():
    response = degradation.in_a_room(np.eye(1, 8000)[0], 0.5, 10, np.random.default_rng(0))
    assert np.square(response[1:]).sum() == pytest.approx(0.1, rel=0.02)
    assert response[4001:5000].std() / response[1:1000].std() == pytest.approx(10**-1.5, rel=0.2)


@pytest.mark.parametrize("codec", degradation.CODECS, ids=lambda codec: codec[1])
def test_a_codec_keeps_a_tone(codec):
    found = degradation.coded(np.sin(2 * np.pi * 500 / 8000 * np.arange(8000)), 8000, *codec)
    hertz, power = signal.periodogram(found, 8000)
    assert hertz[power.argmax()] == pytest.approx(500, abs=2)


def test_every_copy_is_as_long_as_its_source():
    rng = np.random.default_rng(0)
    for length in rng.integers(2000, 9000, 25):
        copy = degradation.degraded(3e4 * noise(length), [noise(900, 1), np.zeros(50)], rng)
        assert len(copy) == length and np.isfinite(copy).all() and copy.any()


def test_the_ridge_regression_is_scikit_learns():
    rows, targets = noise((60, 90)), noise((60, 3), 1)
    expected = Ridge(0.1, fit_intercept=False).fit(rows, targets).coef_.T
    np.testing.assert_allclose(_ridge(rows, targets, 0.1), expected, atol=5e-3)


def examples(seed):
    """Columns 0 to 2 tell the class. 3 tells `angry` better, but varies among readers; 4 tells
    `sad` better, but degrading changes it."""
    rng, number = np.random.default_rng(seed), np.arange(1800)
    corpora = np.array(["a", "b", READING])[number // 600]
    labels = np.where(corpora == READING, 1, number % 3)
    vectors = np.eye(3)[labels] @ [[1, 0, 0, 2, 0], [0, 1, 0, 0, 0], [0, 0, 1, 0, 2]]
    vectors += rng.normal(0, 0.5, vectors.shape)
    vectors[corpora == READING, 3] += rng.normal(0, 5, 600)
    changes = np.outer(rng.normal(0, 5, 200), np.eye(5)[4])
    speakers = np.char.add(corpora, (number % 4).astype(str))
    return Examples(
        np.float32(vectors), labels, speakers, corpora, np.float32(changes), number[::9]
    )


def test_the_head_ignores_what_varies_among_readers_and_copies():
    settings = HeadSettings()
    plain = train_head(examples(0), CLASSES, replace(settings, readers=0, copies=0)).weights
    assert plain[0, 3] > plain[0, 0] and plain[2, 4] > plain[2, 2]
    ours = train_head(examples(0), CLASSES, settings).weights
    assert ours[0, 3] < ours[0, 0] / 5 and ours[2, 4] < ours[2, 2] / 5


def test_the_head_calls_its_share_of_new_reading_neutral_and_is_calibrated():
    head, new = train_head(examples(0), CLASSES, HeadSettings(neutral_share=0.9)), examples(1)
    found, reading = head.probabilities(new.vectors), new.corpora == READING
    assert (found[reading].argmax(1) == 1).mean() == pytest.approx(0.9, abs=0.04)
    accuracy = (found.argmax(1) == new.labels)[~reading].mean()
    assert found[~reading].max(1).mean() == pytest.approx(accuracy, abs=0.05)
