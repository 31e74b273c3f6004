"""What the tone systems compute from audio: MFCCs and pitch, frame by frame."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from dbnivec.audio.disk import Array, collected
from dbnivec.errors import NoSpeech
from dbnivec.features.mfcc import MfccSettings, mfcc, num_frames
from dbnivec.features.pitch import VOICED, PitchSettings, pitch
from dbnivec.features.speech import (
    Detector,
    SpeechDetector,
    VoicingCheck,
    require_speech,
    speech_spans,
)
from dbnivec.tone.annotations import Interval
from dbnivec.tone.utterances import utterances

LEVEL_QUANTILE = 0.75  # of the power of the frames of speech
HEADROOM = 20.0  # times that level: speech hardly ever has more power, and a click or a beep may


class Frames(NamedTuple):
    mfccs: Array
    pitch: np.ndarray  # frames x (voicing, F0)
    speech: np.ndarray  # whether the detector finds any in each


def frame_features(
    samples: Array, framing: MfccSettings, tracking: PitchSettings, detector: Detector
) -> Frames:
    """A long recording is read an utterance at a time. Raises NoSpeech."""
    shift = framing.window_shift
    spans = _speech_spans(samples, framing.sample_frequency, tracking, detector)
    speech = np.full(num_frames(len(samples), framing), spans is None)
    for start, end in [] if spans is None else spans // shift:
        speech[start:end] = True
    if not speech.any():
        raise NoSpeech("under one frame long")

    def wave(frames: slice) -> np.ndarray:
        return samples[frames.start * shift : frames.stop * shift + framing.window_size]

    tracks = np.zeros((len(speech), 2), np.float32)

    def cepstra(part: slice) -> np.ndarray:
        own, count = wave(part), part.stop - part.start
        if spans is not None:
            own = _limited(own, speech[part], shift)
        tracks[part] = pitch(own, framing, tracking)[:count]
        return mfcc(own, framing)[:count]

    parts = utterances(len(speech), lambda frames: np.log1p(_power(wave(frames), shift)))
    return Frames(collected(map(cepstra, parts), "the recording"), tracks, speech)


def _speech_spans(
    samples: Array, rate: float, tracking: PitchSettings, detector: Detector
) -> np.ndarray | None:
    """In samples; None if there is speech, but no telling where. Raises NoSpeech."""
    if isinstance(detector, SpeechDetector) and detector.enabled:
        if len(spans := speech_spans(samples, rate, detector)):
            return spans
        if len(samples) <= detector.brief * rate:  # it misses many a high vowel by itself
            detector = VoicingCheck(tracking, VOICED, detector.brief)
    require_speech(samples, rate, detector)
    return None


def _power(samples: np.ndarray, shift: int) -> np.ndarray:
    """Of each `shift` samples, or of a neighbour's if that is more."""
    blocks = np.pad(samples, (0, -len(samples) % shift), mode="edge").reshape(-1, shift)
    power = np.pad(blocks.var(axis=1), 1)
    return np.maximum.reduce([power[:-2], power[1:-1], power[2:]])


def _limited(samples: np.ndarray, speech: np.ndarray, shift: int) -> np.ndarray:
    """Without what would upset every measure of level: a sound far louder than the speech.

    Amid speech it is turned down to that level, and elsewhere below. Without speech all is muted.
    """
    if not speech.any():
        return np.zeros_like(samples)
    power = _power(samples, shift)
    speech = np.pad(speech, (0, len(power) - len(speech)), mode="edge")
    level = np.quantile(power[speech], LEVEL_QUANTILE)
    too_loud, gains = power > HEADROOM * level, np.ones(len(power), np.float32)
    gains[too_loud] = np.sqrt(np.where(speech, level, level / 1000)[too_loud] / power[too_loud])
    return samples * gains.repeat(shift)[: len(samples)]


def frame_seconds(framing: MfccSettings) -> float:
    """As in Kaldi, frame t stands for the time from t to t + 1 of these."""
    return framing.window_shift / framing.sample_frequency


def in_seconds(spans: np.ndarray, shift: float) -> list[list[float]]:
    """From rows of first frame and frame after last, which are `shift` seconds apart."""
    return (spans.astype(float) * shift).round(4).tolist()


def timed(spans: np.ndarray, labels: Iterable[object], shift: float) -> list[Interval]:
    times = in_seconds(spans, shift)
    return [Interval(a, b, str(label)) for (a, b), label in zip(times, labels, strict=True)]
