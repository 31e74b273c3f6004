"""Speech encoders of four tiny layers with random weights, saved as a user's own would be."""


def save_whisper(folder):
    from transformers import WhisperConfig, WhisperFeatureExtractor, WhisperModel

    encoder = {"encoder_layers": 4, "encoder_attention_heads": 2, "encoder_ffn_dim": 32}
    decoder = {"decoder_layers": 1, "decoder_attention_heads": 2, "decoder_ffn_dim": 4}
    config = WhisperConfig(d_model=16, init_std=0.2, **encoder, **decoder)
    return _save(folder, WhisperModel, config, WhisperFeatureExtractor())


def save_wav2vec2(folder):
    from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

    sizes = {"hidden_size": 16, "intermediate_size": 32, "conv_dim": [8] * 7}
    config = Wav2Vec2Config(
        num_hidden_layers=4, num_attention_heads=2, initializer_range=0.2, **sizes
    )
    return _save(folder, Wav2Vec2Model, config, Wav2Vec2FeatureExtractor())


def _save(folder, kind, config, preprocessor):
    import torch

    torch.manual_seed(0)
    kind(config).save_pretrained(folder)
    preprocessor.save_pretrained(folder)
    return str(folder)
