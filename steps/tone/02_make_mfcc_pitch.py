#!/usr/bin/env python3
"""MFCCs, voicing and F0 for each frame. An utterance without speech is left out."""

from pathlib import Path

import numpy as np

from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import PitchSettings
from dbnivec.features.speech import SpeechDetector
from dbnivec.pipeline.data import read_utterances, reads_audio
from dbnivec.pipeline.extraction import from_audio, write_features
from dbnivec.pipeline.step import CHANNEL, configured, step, writes
from dbnivec.tone.frontend import frame_features
from dbnivec.tone.settings import Settings


@step()
def main(
    data: Path = reads_audio(),
    mfcc: Path = writes("an scp of frames x 13"),
    pitch: Path = writes("an scp of frames x (voicing, F0)"),
    channel: int | None = CHANNEL,
    framing: MfccSettings = configured(Settings, "mfcc"),
    tracking: PitchSettings = configured(Settings, "pitch"),
    detector: SpeechDetector = configured(Settings),
) -> None:
    def compute(samples: np.ndarray) -> list[np.ndarray]:
        frames = frame_features(samples, framing, tracking, detector)
        return [frames.mfccs[:], frames.pitch]

    extracted = from_audio(read_utterances(data), compute, framing.sample_frequency, channel)
    write_features(extracted, mfcc, pitch)
