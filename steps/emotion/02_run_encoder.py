#!/usr/bin/env python3
"""For `pretrained`: each utterance as the mean activities of a speech encoder's middle layers."""

from pathlib import Path

import numpy as np

from dbnivec.audio import at_16_khz
from dbnivec.emotion.pretrained import encode
from dbnivec.emotion.settings import Settings
from dbnivec.features.encoder import EncoderSettings
from dbnivec.features.speech import SpeechDetector, only_speech
from dbnivec.models.whisper import Whisper
from dbnivec.pipeline.data import read_utterances, reads_audio
from dbnivec.pipeline.extraction import encoder_record, from_audio, write_features
from dbnivec.pipeline.step import CHANNEL, DEVICE, configured, reads, step, writes
from dbnivec.storage import store


@step(fingerprint=encoder_record)
def main(
    data: Path = reads_audio(),
    vectors: Path = writes("an scp of each utterance's embedding"),
    small_encoder: Path | None = reads("a final.encoder, in place of the one in the settings"),
    channel: int | None = CHANNEL,
    device: str = DEVICE,
    encoder: EncoderSettings = configured(Settings),
    rate: float = configured(Settings, "mfcc.sample_frequency"),
    detector: SpeechDetector = configured(Settings),
) -> None:
    def compute(samples: np.ndarray) -> list[np.ndarray]:
        speech = only_speech(at_16_khz(samples, rate), detector, detector.context)
        return [encode(speech, chosen, device)]

    chosen = store.load(small_encoder, Whisper) if small_encoder else encoder
    write_features(from_audio(read_utterances(data), compute, rate, channel), vectors)
