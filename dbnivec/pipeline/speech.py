"""Telling whether audio holds any speech, for training and prediction alike."""

import numpy as np

from dbnivec.errors import NoSpeech
from dbnivec.features.mfcc import MfccSettings, num_frames
from dbnivec.features.pitch import VOICED, PitchSettings, pitch

GLANCE_SECONDS = 0.15


def require_speech(
    samples: np.ndarray, mfcc: MfccSettings, voicing: np.ndarray | None = None
) -> None:
    """Raises NoSpeech unless some frame is voiced. Pass the tracker's `voicing` if at hand."""
    if num_frames(len(samples), mfcc) == 0:
        raise NoSpeech("under one frame long")
    if samples.min() == samples.max():
        raise NoSpeech("digital silence")
    if voicing is None:
        # A glance at the loudest moment nearly always spares tracking the whole utterance.
        peak, half = int(np.abs(samples).argmax()), int(GLANCE_SECONDS * mfcc.sample_frequency / 2)
        voicing = pitch(samples[max(0, peak - half) : peak + half], mfcc, PitchSettings())[:, 0]
        if not (voicing > VOICED).any():
            voicing = pitch(samples, mfcc, PitchSettings())[:, 0]
    if not (voicing > VOICED).any():
        raise NoSpeech("no voiced frame")
