"""Where a recording holds speech, for both papers, in training and prediction alike."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE, from_array
from dbnivec.audio.disk import Array, blocks, stretch
from dbnivec.errors import NoSpeech
from dbnivec.features import silero
from dbnivec.features.mfcc import MfccSettings, num_frames
from dbnivec.features.neighbours import least_beside, runs
from dbnivec.features.pitch import PitchSettings, pitch
from dbnivec.features.silero import FRAME
from dbnivec.settings import setting

BLOCK = 1024  # frames that are read at a time, at most
PIECE = 32  # frames that run at a time, so that `require_speech` can stop early
LEVEL_FRAMES = 5  # so many reach a level, so a click does not set it
FAINT = 0.1  # of the level; a frame below it is never loud
PADDING = 0.1  # seconds
KALDI_FRAMING = MfccSettings()


@dataclass(frozen=True)
class SpeechDetector:
    """Stored with a model. A *sound* is a run of frames that are loud or that may be speech."""

    enabled: bool = setting(True, "false takes any sound for speech: song, cries or long vowels")
    sure: float = setting(0.75, "speech has this probability for `sure_frames` in a row")
    sure_frames: int = setting(3, "frames of 32 ms", least=1)
    least_rise: float = setting(3.0, "dB of a sure frame over the dips beside it; hum has none")
    unsure: float = setting(0.25, "a sound goes on while speech has this probability")
    loud_rise: float = setting(10.0, "or while it is this many dB over those dips")
    reach: int = setting(31, "frames on each side in which the dips and the level lie", least=4)
    level: float = setting(0.05, "of full scale; each frame's surroundings are brought to it")
    slow_speed: float = setting(0.6, "a sound that fails is tried at this speed", least=0.1)
    slow_sure: float = setting(0.9, "and must then have this probability")
    slow_frames: int = setting(10, "for so many frames in a row", least=1)
    brief: float = setting(1.0, "seconds; so short a clip is also tried amid silence", absent=1.0)
    margin: float = setting(0.15, "seconds that `best` and `pretrained` keep beside speech")
    context: float = setting(
        1.0, "emotions: `pretrained` keeps this many in place of `margin`, if not 0", absent=0.0
    )
    speech_level: float = setting(0.1, "of full scale; they get it at this level", least=1e-3)


@dataclass(frozen=True)
class VoicingCheck:
    """What a model of format 1 holds in place of a detector: one voiced frame is speech."""

    pitch: PitchSettings
    voicing_threshold: float
    peak_seconds: float  # around the loudest sample, which are tried first

    def passes(self, samples: np.ndarray, rate: float) -> bool:
        framing = replace(KALDI_FRAMING, sample_frequency=rate)
        half = int(self.peak_seconds * rate / 2)
        if num_frames(len(samples), framing) == 0 or samples.min() == samples.max():
            return False
        peak = int(np.abs(samples).argmax())
        return any(
            (pitch(part, framing, self.pitch)[:, 0] > self.voicing_threshold).any()
            for part in (samples[max(0, peak - half) : peak + half], samples)
        )


Detector = SpeechDetector | VoicingCheck


def require_speech(samples: Array, rate: float, detector: Detector) -> None:
    """Raises NoSpeech unless there is some. It listens no further than the first."""
    if isinstance(detector, VoicingCheck):
        if detector.passes(samples[:], rate):
            return
    else:
        sure = (sure for _, sure in _frames(samples, rate, detector))
        if _has_run(sure, detector.sure_frames) or len(speech_spans(samples, rate, detector)):
            return
    raise _no_speech(samples)


def speech_spans(samples: Array, rate: float, detector: Detector) -> np.ndarray:
    """A row for each stretch of speech: its first sample, and the one after its last.

    `samples` are on the 16-bit scale, and are read a slice at a time.
    """
    if isinstance(detector, VoicingCheck):  # it cannot tell where
        detector = SpeechDetector()
    spans = _spans(samples, rate, detector)
    if len(spans) or not 0 < len(samples) <= detector.brief * rate or not detector.enabled:
        return spans
    padding = int(PADDING * rate)  # a syllable that is cut closely has no dips beside it
    return (_spans(np.pad(samples[:], padding), rate, detector) - padding).clip(0, len(samples))


def _spans(samples: Array, rate: float, detector: SpeechDetector) -> np.ndarray:
    sounding, sure = np.fromiter(_frames(samples, rate, detector), (bool, 2)).T
    sounds = runs(sounding)
    spans = sounds * FRAME * int(rate) // SAMPLE_RATE
    speech = [
        _has_run(sure[first:last].tolist(), detector.sure_frames)
        or _is_speech_when_slowed(samples, span, rate, detector)
        for (first, last), span in zip(sounds, spans.tolist(), strict=True)
    ]
    return spans[speech]


def only_speech(samples: np.ndarray, detector: SpeechDetector, context: float = 0) -> np.ndarray:
    """Audio at 16 kHz without its pauses and other sounds, at one level. Raises NoSpeech.

    A click that falls within the speech is clipped. With a `context`, that many seconds stay on
    each side of the speech, and silence stands in for what the recording lacks of them.
    """
    if not len(spans := speech_spans(samples, SAMPLE_RATE, detector)):
        raise _no_speech(samples)
    speech = _around(samples, spans, int(detector.margin * SAMPLE_RATE))
    mean = speech.mean()
    speech -= mean
    level = np.quantile(speech[: len(speech) // FRAME * FRAME].reshape(-1, FRAME).std(1), 0.9)
    if reach := int(context * SAMPLE_RATE):
        speech = _around(np.pad(samples - mean, reach), spans + reach, reach)
    levelled = np.clip(speech * (detector.speech_level / level), -1, 1)
    return (FULL_SCALE * levelled).astype(np.float32)


def _around(samples: np.ndarray, spans: np.ndarray, reach: int) -> np.ndarray:
    kept = np.zeros(len(samples), bool)
    for start, end in spans:
        kept[max(0, start - reach) : end + reach] = True
    return samples[kept]


def _is_speech_when_slowed(
    samples: Array, span: list[int], rate: float, detector: SpeechDetector
) -> bool:
    """The network misses shouts and sobs, whose pitch is far above that of talk."""
    (start, end), margin, slow = span, int(detector.margin * rate), rate * detector.slow_speed
    if (end - start) / slow < detector.slow_frames * FRAME / SAMPLE_RATE:
        return False
    sound = stretch(samples, max(0, start - margin), end + margin)
    frames = _frames(sound, slow, replace(detector, sure=detector.slow_sure))
    return _has_run((sure for _, sure in frames), detector.slow_frames)


def _has_run(flags: Iterable[bool], length: int) -> bool:
    return length in accumulate(flags, lambda run, flag: (run + 1) * flag)


def _no_speech(samples: Array) -> NoSpeech:
    return NoSpeech(
        "no speech" if any(block.any() for block in blocks(samples)) else "digital silence"
    )


def _frames(samples: Array, rate: float, detector: SpeechDetector) -> Iterator[tuple[bool, bool]]:
    """For each frame, whether it is part of a sound, and whether it is surely speech."""
    state = silero.first_state()
    for block in _framed_blocks(samples, int(rate)):
        if not detector.enabled:
            yield from ((sound, sound) for sound in np.ptp(block, axis=1) > 0)
            continue
        loudness = block.std(1) + 1e-3
        levels, rises = _levels(loudness, detector.reach), _rises(loudness, detector.reach)
        loud = (rises >= detector.loud_rise) & (loudness >= FAINT * levels)
        inputs = silero.with_context(block - block.mean()) * (detector.level / levels[:, None])
        for piece in (slice(start, start + PIECE) for start in range(0, len(block), PIECE)):
            speech, state = silero.probabilities(inputs[piece], state)
            sounding = (speech > min(detector.unsure, detector.sure)) | loud[piece]
            sure = (speech > detector.sure) & (rises[piece] >= detector.least_rise)
            yield from zip(sounding.tolist(), sure.tolist(), strict=True)


def _framed_blocks(samples: Array, rate: int) -> Iterator[np.ndarray]:
    """The whole frames at 16 kHz, in nearly equal blocks of frames x samples."""
    count = len(samples) * SAMPLE_RATE // (rate * FRAME)
    edges = np.linspace(0, count, math.ceil(count / BLOCK) + 1).astype(int).tolist()
    for first, last in pairwise(edges):
        wave = samples[first * FRAME * rate // SAMPLE_RATE : last * FRAME * rate // SAMPLE_RATE]
        if rate != SAMPLE_RATE:
            wave = from_array(wave / FULL_SCALE, rate)
        yield np.resize(wave, (last - first, FRAME)).astype(np.float32, copy=False)


def _levels(loudness: np.ndarray, reach: int) -> np.ndarray:
    """The loudness that several frames near each frame reach."""
    near = sliding_window_view(np.pad(loudness, reach, "symmetric"), 2 * reach + 1)
    return np.sort(near)[:, -LEVEL_FRAMES]


def _rises(loudness: np.ndarray, reach: int) -> np.ndarray:
    """How many dB each frame lies above the dips within `reach` frames before it and after it."""
    return 20 * np.log10(loudness / np.maximum(*least_beside(loudness, reach)))
