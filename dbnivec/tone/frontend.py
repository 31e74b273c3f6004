"""What the tone systems compute from audio: MFCCs and pitch, frame by frame."""

from collections.abc import Iterable

import numpy as np

from dbnivec.features.mfcc import MfccSettings, mfcc
from dbnivec.features.pitch import PitchSettings, pitch
from dbnivec.features.speech import Detector, require_speech
from dbnivec.tone.annotations import Interval


def frame_features(
    samples: np.ndarray, framing: MfccSettings, tracking: PitchSettings, detector: Detector
) -> tuple[np.ndarray, np.ndarray]:
    """frames x cepstra, and frames x (voicing, F0). Raises NoSpeech."""
    require_speech(samples, framing.sample_frequency, detector)
    return mfcc(samples, framing), pitch(samples, framing, tracking)


def frame_seconds(framing: MfccSettings) -> float:
    """As in Kaldi, frame t stands for the time from t to t + 1 of these."""
    return framing.window_shift / framing.sample_frequency


def timed(spans: np.ndarray, labels: Iterable[object], shift: float) -> list[Interval]:
    """From rows of first frame and frame after last, which are `shift` seconds apart."""
    times = (spans.astype(float) * shift).round(4).tolist()
    return [Interval(a, b, str(label)) for (a, b), label in zip(times, labels, strict=True)]
