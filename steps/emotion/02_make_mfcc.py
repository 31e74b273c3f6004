#!/usr/bin/env python3
"""MFCCs with their first and second derivatives, without silence and the cepstral mean.

An utterance without speech is left out. A data dir's own features are taken as they are.
"""

from pathlib import Path

import numpy as np

from dbnivec.emotion.settings import Settings
from dbnivec.features.frontend import FrontendSettings, frame_features
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.speech import SpeechDetector, require_speech
from dbnivec.pipeline.data import FEATURE_LISTS, read_utterances, reads_audio
from dbnivec.pipeline.extraction import from_audio, from_features, write_features
from dbnivec.pipeline.step import CHANNEL, configured, step, writes


@step()
def main(
    data: Path = reads_audio(*FEATURE_LISTS),
    feats: Path = writes("an scp of frames x 39, such as DATA/feats.scp"),
    vad: Path | None = writes("an scp that says which of all frames were kept"),
    channel: int | None = CHANNEL,
    mfcc: MfccSettings = configured(Settings),
    frontend: FrontendSettings = configured(Settings),
    given_features: bool = configured(Settings),
    detector: SpeechDetector = configured(Settings),
) -> None:
    def compute(samples: np.ndarray) -> list[np.ndarray]:
        require_speech(samples, mfcc.sample_frequency, detector)
        frames, kept = frame_features(samples, mfcc, frontend)
        return [frames, kept.astype(np.float32)]

    given = data / "feats.scp"
    if given_features and given.exists() and given.resolve() != feats.resolve():
        extracted = from_features(read_utterances(data, *FEATURE_LISTS))
    else:
        extracted = from_audio(read_utterances(data), compute, mfcc.sample_frequency, channel)
    write_features(extracted, feats, vad)
