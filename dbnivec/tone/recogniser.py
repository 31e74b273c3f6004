"""An exported tone system, which labels new audio."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import ClassVar, NamedTuple

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.audio.disk import Array, blocks, collected, mapped
from dbnivec.errors import InputError, NoSpeech
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import VOICED, PitchSettings
from dbnivec.features.prosody import ProsodyConstants, syllable_features
from dbnivec.features.speech import Detector, SpeechDetector, speech_spans
from dbnivec.kaldi.waves import clip_of
from dbnivec.models.analysis import Adapter, Analysis
from dbnivec.storage.bundle import NO_SPEECH, Answer, Audio, named_scores
from dbnivec.tone import annotations
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.alignment import Alignment, for_spoken
from dbnivec.tone.annotations import Interval
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.best.contours import interpolate
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.classifier import Classifier
from dbnivec.tone.frontend import Frames, frame_features, frame_seconds, in_seconds
from dbnivec.tone.pretrained import EncoderModel
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable

F0_POINTS = 10  # in an answer, for each syllable
SYLLABLES = 1000  # that are read at a time


@dataclass(frozen=True)
class SvmSystem:
    """The paper's test path: prosodic features, maybe articulatory ones and the DBN, the SVM."""

    articulation: Articulation | None
    classifier: Classifier
    prosody: ProsodyConstants

    def analyse(
        self, mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray, aligner: Aligner
    ) -> Analysis:
        features = [syllable_features(pitch, mfccs[:, 0], spans, self.prosody)]
        if self.articulation:
            features.append(self.articulation.features(aligner.normalised(mfccs), spans))
        return self.classifier.analyse(np.hstack(features))


class Recognition(NamedTuple):
    """A recording's syllables: as written, in time, and as the model scores them."""

    written: Sequence[Syllable] | None
    alignment: Alignment
    pitch: np.ndarray  # frames x (voicing, F0)
    embeddings: Array  # a row for each syllable, of zeros if it was not spoken
    probabilities: np.ndarray  # likewise


@dataclass(frozen=True)
class Recogniser:
    task: ClassVar[str] = "tone"

    classes: tuple[str, ...]
    tones: str  # spoken or dictionary: which the text is expected to have
    mfcc: MfccSettings
    pitch: PitchSettings
    aligner: Aligner
    system: SvmSystem | ContourModel | EncoderModel
    detector: Detector = field(default_factory=SpeechDetector, metadata={"key": "speech_check"})
    adapters: tuple[Adapter, ...] | None = None  # in order

    @property
    def sample_rate(self) -> int:
        return int(self.mfcc.sample_frequency)

    def predict(
        self,
        audio: Audio,
        text: str | None = None,
        *,
        sample_rate: int = SAMPLE_RATE,
        channel: int | None = None,
        exact_text: bool = False,
    ) -> Answer:
        """`syllables` and `untranscribed`, for a file or an array at `sample_rate`.

        Without the `text` that is spoken in it, the syllables are found and not named. A text that
        belongs to another recording raises InputError, unless it is said to be exact.
        docs/own-data.md lists the keys.
        """
        sound = self._sound(audio, sample_rate, channel)
        try:
            return self.answer(self.recognise(sound, text, exact_text=exact_text))
        except NoSpeech:
            return self.answer(None)

    def embed(
        self,
        audio: Audio,
        text: str | None = None,
        *,
        sample_rate: int = SAMPLE_RATE,
        channel: int | None = None,
    ) -> np.ndarray:
        """syllables x dims, with zeros for one that was not spoken. Raises NoSpeech."""
        return self.recognise(self._sound(audio, sample_rate, channel), text).embeddings[:]

    def _sound(self, audio: Audio, rate: int, channel: int | None) -> Array:
        find_speech = partial(speech_spans, detector=self.detector)
        return clip_of(audio, rate, self.sample_rate, channel, find_speech).sound

    def recognise(
        self,
        samples: Array,
        text: str | None,
        boundaries: Sequence[Interval] | None = None,
        exact_text: bool = False,
    ) -> Recognition:
        """`samples` are at the model's rate, on the 16-bit scale. Raises NoSpeech."""
        if boundaries is not None and not text:
            text = annotations.text_of(boundaries)
        written = syllables(text, spoken=self.tones == "spoken") if text else None
        frames = frame_features(samples, self.mfcc, self.pitch, self.detector)
        alignment = self._align(frames, written, boundaries, exact_text)

        def side_by_side(spoken: np.ndarray) -> Array:
            parts = (x.adapted(self.adapters) for x in self._analyses(samples, frames, spoken))
            return collected((np.hstack(x, dtype=np.float32) for x in parts), "the recording")

        rows, count = for_spoken(side_by_side, alignment.spans), len(self.classes)
        probabilities = np.concatenate([x[:, -count:].copy() for x in blocks(rows, SYLLABLES)])
        embeddings = mapped(lambda block: block[:, :-count], rows)
        return Recognition(written, alignment, frames.pitch, embeddings, probabilities)

    def _align(
        self,
        frames: Frames,
        written: Sequence[Syllable] | None,
        boundaries: Sequence[Interval] | None,
        exact: bool,
    ) -> Alignment:
        count, stretches = len(frames.mfccs), None
        if boundaries is not None:
            stretches = annotations.stretches(boundaries, written, frame_seconds(self.mfcc), count)
        if written is None:
            spans = self._find_syllables(frames) if stretches is None else stretches[:, :2]
            return Alignment.without_text(spans.astype(int), count)
        first = self.aligner.align(frames.mfccs, written, stretches, exact)
        found = self.aligner.align_unfamiliar(frames.mfccs, written) if first.is_foreign else first
        if found is None:
            raise InputError(
                "the text does not fit the recording; correct it or leave it out, or if it is "
                "right, use `predict --exact-text`"
            )
        return found._replace(untranscribed=_in_speech(found.untranscribed, frames.speech))

    def _find_syllables(self, frames: Frames) -> np.ndarray:
        spans = _in_speech(self.aligner.find_syllables(frames.mfccs), frames.speech)
        if not len(spans):
            raise NoSpeech("no syllable is heard")
        return spans

    def _analyses(self, samples: Array, frames: Frames, spans: np.ndarray) -> Iterator[Analysis]:
        """Of the spoken syllables, some at a time."""
        if isinstance(self.system, SvmSystem):
            yield self.system.analyse(frames.mfccs[:], frames.pitch, spans, self.aligner)
        elif isinstance(self.system, EncoderModel):
            yield from self.system.analyses(samples, frames.mfccs, spans, self.mfcc)
        else:
            yield from self.system.analyses(frames.mfccs, frames.pitch, spans)

    def answer(self, found: Recognition | None) -> Answer:
        """What `predict` gives. None stands for audio without speech."""
        if found is None:
            return {"label": NO_SPEECH, "syllables": []}
        spans, shift = found.alignment.spans, frame_seconds(self.mfcc)
        texts: Sequence[Syllable | None] = found.written or [None] * len(spans)
        f0, rows = _sampled_f0(found.pitch, spans), []
        for at, (start, end) in enumerate(in_seconds(spans, shift)):
            written, scores = texts[at], found.probabilities[at]
            tone = int(scores.argmax()) if end > start else None
            row = {
                "syllable": written and sys.intern(str(replace(written, tone=None))),
                "character": written and written.character,
                "start": start,
                "end": end,
                "tone": tone,
                "expected": written and written.expected_tone(tone),
                "doubtful": bool(found.alignment.doubtful[at]),
                "scores": named_scores(self.classes, scores),
                "f0": [None if np.isnan(x) else _shared(round(x, 1)) for x in f0[at].tolist()],
            }
            if tone is None:
                row |= {"start": None, "end": None, "scores": None, "f0": [None] * F0_POINTS}
            rows.append(row)
        extra = in_seconds(found.alignment.untranscribed, shift)
        return {"syllables": rows, "untranscribed": [{"start": a, "end": b} for a, b in extra]}


@cache
def _shared(hertz: float) -> float:
    """One object for each of a few thousand values, since an hour's answer has 150,000."""
    return hertz


def _in_speech(spans: np.ndarray, speech: np.ndarray) -> np.ndarray:
    """Those in which the detector finds some. The aligner may take a noise for a syllable."""
    return spans[[speech[start:end].any() for start, end in spans]]


def _sampled_f0(track: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """At even steps from each syllable's first frame to its last; NaN where unvoiced."""
    places = np.linspace(spans[:, 0], spans[:, 1] - 1, F0_POINTS, axis=1)
    voicing, f0 = np.moveaxis(interpolate(track, places), -1, 0)
    return np.where(voicing > VOICED, f0, np.nan)
