#!/usr/bin/env python3
"""For `best`: each frame's spectrum, voicing and pitch, and their functionals."""

from pathlib import Path

import numpy as np

from dbnivec.audio import at_16_khz
from dbnivec.emotion.best import BestConstants, describe_voice
from dbnivec.emotion.settings import Settings
from dbnivec.features.speech import SpeechDetector, only_speech
from dbnivec.pipeline.data import read_utterances, reads_audio
from dbnivec.pipeline.extraction import from_audio, write_features
from dbnivec.pipeline.step import CHANNEL, configured, step, writes


@step()
def main(
    data: Path = reads_audio(),
    frames: Path = writes("an scp of frames x 50"),
    vectors: Path = writes("an scp of each utterance's functionals"),
    channel: int | None = CHANNEL,
    rate: float = configured(Settings, "mfcc.sample_frequency"),
    detector: SpeechDetector = configured(Settings),
) -> None:
    def compute(samples: np.ndarray) -> list[np.ndarray]:
        speech = only_speech(at_16_khz(samples, rate), detector)
        return list(describe_voice(speech, BestConstants()))

    write_features(from_audio(read_utterances(data), compute, rate, channel), frames, vectors)
