import numpy as np

from dbnivec.features.encoder import EncoderSettings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.tone import pretrained


def test_a_row_is_the_mean_state_in_each_half_of_its_syllable(monkeypatch):
    """The encoder is a mock, whose state is the time of its step in the recording."""

    def clock(wave, *_):
        seconds = (50 - pretrained.MARGIN) / 100 + 0.02 * np.arange(len(wave) // 320)
        return np.repeat(seconds[:, None, None], 3, axis=1)

    monkeypatch.setattr(pretrained, "frame_states", clock)
    samples, spans = np.random.default_rng(0).normal(size=32000), np.array([[50, 70], [91, 131]])
    (rows,) = pretrained.syllable_states(
        samples, np.zeros((198, 13)), spans, MfccSettings(), EncoderSettings()
    )
    middles = np.array([[0.55, 0.65], [1.01, 1.21]]) + 0.01  # a frame's own middle is that late
    np.testing.assert_allclose(rows, middles.repeat(2, axis=1), atol=0.002)
