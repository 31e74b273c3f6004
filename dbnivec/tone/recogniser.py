"""An exported tone system, which labels new audio."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.errors import InputError, NoSpeech
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import VOICED, PitchSettings
from dbnivec.features.prosody import ProsodyConstants, syllable_features
from dbnivec.features.speech import Detector, SpeechDetector
from dbnivec.kaldi.waves import clip_of
from dbnivec.models.analysis import Adapter, Analysis
from dbnivec.storage.bundle import NO_SPEECH, Answer, Audio, named_scores
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.annotations import Interval
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.classifier import Classifier
from dbnivec.tone.frontend import frame_features, frame_seconds, timed
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable

F0_POINTS = 10  # in an answer, for each syllable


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
    """An utterance's syllables: as written, in time, and as the model scores them."""

    written: Sequence[Syllable]
    times: list[Interval]
    f0: np.ndarray  # syllables x F0_POINTS, in Hz; NaN where unvoiced
    analysis: Analysis


@dataclass(frozen=True)
class Recogniser:
    task: ClassVar[str] = "tone"

    classes: tuple[str, ...]
    tones: str  # spoken or dictionary: which the text is expected to have
    mfcc: MfccSettings
    pitch: PitchSettings
    aligner: Aligner
    system: SvmSystem | ContourModel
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
    ) -> Answer:
        """`syllables`, for a file or an array at `sample_rate` in which `text` is spoken.

        Each has `syllable`, `character`, `start`, `end`, the `tone` recognised, `scores`, `f0`,
        and the tone `expected`, which is None for toneless pinyin.
        """
        try:
            found = self.recognise(
                clip_of(audio, sample_rate, self.sample_rate, channel).samples, text
            )
        except NoSpeech:
            return {"label": NO_SPEECH, "syllables": []}
        rows = zip(found.written, found.times, found.f0, found.analysis.probabilities, strict=True)
        return {
            "syllables": [
                {
                    "syllable": name,
                    "character": each.character,
                    "start": start,
                    "end": end,
                    "tone": int(scores.argmax()),
                    "expected": each.tone,
                    "scores": named_scores(self.classes, scores),
                    "f0": [None if np.isnan(hertz) else round(hertz, 1) for hertz in f0.tolist()],
                }
                for each, (start, end, name), f0, scores in rows
            ]
        }

    def embed(
        self,
        audio: Audio,
        text: str | None = None,
        *,
        sample_rate: int = SAMPLE_RATE,
        channel: int | None = None,
    ) -> np.ndarray:
        """syllables x dims. Raises NoSpeech."""
        samples = clip_of(audio, sample_rate, self.sample_rate, channel).samples
        return self.recognise(samples, text).analysis.embedding

    def recognise(self, samples: np.ndarray, text: str | None) -> Recognition:
        """`samples` are at the model's rate, on the 16-bit scale. Raises NoSpeech."""
        if not text:
            raise InputError(
                "a tone model needs to know what is said; give it as --text, in the list, "
                "or as x.txt beside x.wav"
            )
        written = syllables(text, spoken=self.tones == "spoken")
        mfccs, track = frame_features(samples, self.mfcc, self.pitch, self.detector)
        spans = self.aligner.align(mfccs, written).spans
        if isinstance(self.system, SvmSystem):
            analysis = self.system.analyse(mfccs, track, spans, self.aligner)
        else:
            analysis = self.system.analyse(mfccs, track, spans)
        names = [each.base + "r" * each.erhua for each in written]
        times = timed(spans, names, frame_seconds(self.mfcc))
        f0 = _sampled_f0(track, spans)
        return Recognition(written, times, f0, analysis.adapted(self.adapters))


def _sampled_f0(track: np.ndarray, spans: np.ndarray) -> np.ndarray:
    """At even steps from each syllable's first frame to its last."""
    places = np.linspace(spans[:, 0], spans[:, 1] - 1, F0_POINTS, axis=1)
    voicing, f0 = (np.interp(places, np.arange(len(track)), column) for column in track.T)
    return np.where(voicing > VOICED, f0, np.nan)
