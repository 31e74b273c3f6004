"""An exported tone system, which labels new audio."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.errors import InputError, NoSpeech
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import PitchSettings
from dbnivec.features.prosody import ProsodyConstants, syllable_features
from dbnivec.pipeline.bundle import NO_SPEECH, Audio, named_scores, samples_of
from dbnivec.pipeline.speech import SpeechCheck
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.classifier import Classifier
from dbnivec.tone.frontend import frame_features, frame_seconds, timed
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable

Answer = dict[str, Any]


@dataclass(frozen=True)
class SvmSystem:
    """The paper's test path: prosodic features, maybe articulatory ones and the DBN, the SVM."""

    articulation: Articulation | None
    classifier: Classifier
    prosody: ProsodyConstants

    def probabilities(
        self, mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray, aligner: Aligner
    ) -> np.ndarray:
        """syllables x tones."""
        features = [syllable_features(pitch, mfccs[:, 0], spans, self.prosody)]
        if self.articulation:
            features.append(self.articulation.features(aligner.normalised(mfccs), spans))
        return self.classifier.probabilities(np.hstack(features))


@dataclass(frozen=True)
class Recogniser:
    task: ClassVar[str] = "tone"

    classes: tuple[str, ...]
    tones: str  # spoken or dictionary: which the text is expected to have
    mfcc: MfccSettings
    pitch: PitchSettings
    aligner: Aligner
    system: SvmSystem | ContourModel
    speech_check: SpeechCheck = field(default_factory=SpeechCheck)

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

        Each has `syllable`, `start`, `end`, the `tone` recognised, `scores`, and the tone
        `expected`, which is None for toneless pinyin.
        """
        if not text:
            raise InputError("a tone model needs to know what is said; give it as --text")
        written = syllables(text, spoken=self.tones == "spoken")
        samples = samples_of(audio, sample_rate, self.sample_rate, channel)
        try:
            mfccs, track = frame_features(samples, self.mfcc, self.pitch, self.speech_check)
        except NoSpeech:
            return {"label": NO_SPEECH, "syllables": []}
        spans = self.aligner.align(mfccs, written).spans
        if isinstance(self.system, SvmSystem):
            scores = self.system.probabilities(mfccs, track, spans, self.aligner)
        else:
            scores = self.system.probabilities(mfccs, track, spans)
        return {"syllables": self._describe(written, spans, scores)}

    def _describe(
        self, written: Sequence[Syllable], spans: np.ndarray, scores: np.ndarray
    ) -> list[Answer]:
        names = [each.base + "r" * each.erhua for each in written]
        intervals = timed(spans, names, frame_seconds(self.mfcc))
        return [
            {
                "syllable": name,
                "start": start,
                "end": end,
                "tone": int(row.argmax()),
                "expected": each.tone,
                "scores": named_scores(self.classes, row),
            }
            for (start, end, name), each, row in zip(intervals, written, scores, strict=True)
        ]
