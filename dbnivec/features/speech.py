"""Telling whether audio holds any speech, for training and prediction alike."""

from dataclasses import dataclass, field

import numpy as np

from dbnivec.errors import NoSpeech
from dbnivec.features.mfcc import MfccSettings, num_frames
from dbnivec.features.pitch import VOICED, PitchSettings, pitch


@dataclass(frozen=True)
class SpeechCheck:
    """Stored with a model."""

    pitch: PitchSettings = field(default_factory=PitchSettings)
    voicing_threshold: float = VOICED
    peak_seconds: float = 0.15  # around the loudest sample, which are tried first


def require_speech(
    samples: np.ndarray, mfcc: MfccSettings, check: SpeechCheck, voicing: np.ndarray | None = None
) -> None:
    """Raises NoSpeech unless some frame is voiced. Pass the tracker's `voicing` if at hand."""
    if num_frames(len(samples), mfcc) == 0:
        raise NoSpeech("under one frame long")
    if samples.min() == samples.max():
        raise NoSpeech("digital silence")
    if voicing is None:
        # The loudest moment nearly always spares tracking the whole utterance.
        peak = int(np.abs(samples).argmax())
        half = int(check.peak_seconds * mfcc.sample_frequency / 2)
        voicing = pitch(samples[max(0, peak - half) : peak + half], mfcc, check.pitch)[:, 0]
        if not (voicing > check.voicing_threshold).any():
            voicing = pitch(samples, mfcc, check.pitch)[:, 0]
    if not (voicing > check.voicing_threshold).any():
        raise NoSpeech("no voiced frame")
