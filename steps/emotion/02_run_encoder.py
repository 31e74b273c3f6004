#!/usr/bin/env python3
"""For `pretrained`: each utterance as the mean activities of a speech encoder's middle layers."""

from pathlib import Path

import numpy as np

from dbnivec.emotion.pretrained import model_folder
from dbnivec.emotion.recogniser import at_16_khz
from dbnivec.emotion.settings import Settings
from dbnivec.features.encoder import EncoderSettings, embedding
from dbnivec.features.speech import SpeechDetector, only_speech
from dbnivec.jobs.fingerprints import digest, fingerprint
from dbnivec.pipeline.data import read_utterances, reads_audio
from dbnivec.pipeline.extraction import from_audio, write_features
from dbnivec.pipeline.step import CHANNEL, DEVICE, configured, step, writes


def local_weights(encoder: EncoderSettings, **_: object) -> dict[str, str]:
    folder = model_folder(encoder)
    files = sorted(str(path) for path in folder.iterdir() if path.is_file()) if folder else []
    return {"the encoder": digest([each.digest for path in files if (each := fingerprint(path))])}


@step(fingerprint=local_weights)
def main(
    data: Path = reads_audio(),
    vectors: Path = writes("an scp of each utterance's embedding"),
    channel: int | None = CHANNEL,
    device: str = DEVICE,
    encoder: EncoderSettings = configured(Settings),
    rate: float = configured(Settings, "mfcc.sample_frequency"),
    detector: SpeechDetector = configured(Settings),
) -> None:
    def compute(samples: np.ndarray) -> list[np.ndarray]:
        return [embedding(only_speech(at_16_khz(samples, rate), detector), encoder, device)]

    write_features(from_audio(read_utterances(data), compute, rate, channel), vectors)
