"""The pre-trained encoder's features, from tiny models with random weights."""

import numpy as np
import pytest

from dbnivec.errors import InputError
from dbnivec.features.encoder import EncoderSettings, embedding
from tests.emotion.encoders import save_wav2vec2, save_whisper

transformers = pytest.importorskip("transformers")


def noise(seconds):
    return np.random.default_rng(0).normal(0, 1000, int(16000 * seconds)).astype(np.float32)


@pytest.mark.parametrize("save", [save_whisper, save_wav2vec2])
def test_it_is_what_the_librarys_own_forward_pass_gives(save, tmp_path):
    """For 30 s, the one length that Whisper's own pass takes."""
    import torch

    folder, samples, inner = save(tmp_path), noise(30 if save is save_whisper else 1), []
    model = transformers.AutoModel.from_pretrained(folder)
    for name, part in model.encoder.named_modules():
        if name.endswith(("fc1", "intermediate_dense")):
            part.register_forward_hook(lambda _, __, x: inner.append(torch.nn.GELU()(x[0]).mean(0)))
    preprocess = transformers.AutoFeatureExtractor.from_pretrained(folder)
    with torch.no_grad():
        inputs = preprocess(samples / 32768, sampling_rate=16000, return_tensors="pt")
        (model.encoder if save is save_whisper else model)(**inputs)
    for precision, tolerance in ("float32", 1e-5), ("bfloat16", 0.02), ("auto", 0.02):
        found = embedding(samples, EncoderSettings(folder, precision=precision))
        np.testing.assert_allclose(found, torch.cat(inner[1:3]), atol=tolerance)


@pytest.mark.parametrize("save", [save_whisper, save_wav2vec2])
def test_any_length(save, tmp_path):
    settings, piece = EncoderSettings(save(tmp_path)), noise(16)
    np.testing.assert_array_equal(
        embedding(np.tile(piece, 2), settings), embedding(piece, settings)
    )
    assert np.isfinite(embedding(noise(0), settings)).all()


def test_no_conversion_of_pickled_weights_is_requested(tmp_path, monkeypatch):
    """The hub is a mock, on which the model has no safetensors file."""
    from transformers import modeling_utils

    folder, requests = save_wav2vec2(tmp_path), []

    def find_weights(_, use_safetensors, **__):
        """The step of `from_pretrained` that would ask."""
        unused = dict.fromkeys(["variant", "gguf_file", "user_agent"])
        modeling_utils._get_resolved_checkpoint_files(
            "mock/whisper", use_safetensors=use_safetensors, is_remote_code=False, **unused
        )

    def convert(name, **_):
        requests.append(name)
        return None, "main", False

    monkeypatch.setenv("DISABLE_SAFETENSORS_CONVERSION", "false")
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", find_weights)
    monkeypatch.setattr(modeling_utils, "auto_conversion", convert)
    for name in "cached_file", "has_file", "is_offline_mode":
        monkeypatch.setattr(modeling_utils, name, lambda *_, **__: None)
    with pytest.raises(OSError, match="safetensors"):
        find_weights(folder, use_safetensors=True)
    assert len(requests) == 1  # what the library does when left to itself
    with pytest.raises(InputError, match="safetensors weights"):
        embedding(noise(1), EncoderSettings(folder))
    assert len(requests) == 1


def test_pickled_weights_are_refused(tmp_path):
    import torch
    from safetensors.torch import load_file

    folder, weights = save_whisper(tmp_path), tmp_path / "model.safetensors"
    torch.save(load_file(weights), tmp_path / "pytorch_model.bin")
    weights.unlink()
    with pytest.raises(InputError, match="safetensors weights"):
        embedding(noise(1), EncoderSettings(folder))
