"""An exported emotion system, which labels new audio."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE, from_array
from dbnivec.emotion import statistics
from dbnivec.emotion.best import BestSystem
from dbnivec.emotion.classifier import Classifier
from dbnivec.emotion.network import FrameNetwork
from dbnivec.emotion.pretrained import PretrainedSystem
from dbnivec.errors import NoSpeech
from dbnivec.features.frontend import FrontendSettings, frame_features
from dbnivec.features.mfcc import MfccSettings
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import Extractor
from dbnivec.models.ivector.weighted import WeightedExtractor
from dbnivec.pipeline.bundle import NO_SPEECH, Audio, named_scores, samples_of
from dbnivec.pipeline.speech import SpeechCheck, require_speech


@dataclass(frozen=True)
class IvectorSystem:
    """The paper's test path: MFCCs, posteriors, statistics, an i-vector, the SVM."""

    mfcc: MfccSettings
    frontend: FrontendSettings
    posterior_model: Gmm | FrameNetwork
    normalise: bool
    extractor: Extractor | WeightedExtractor
    classifier: Classifier

    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        frames, _ = frame_features(samples, self.mfcc, self.frontend)
        posteriors = statistics.frame_posteriors(self.posterior_model, frames, self.normalise)
        stats = statistics.statistics(frames, posteriors)
        ivectors = self.extractor.extract(*statistics.unpack(stats[None]))
        return self.classifier.probabilities(ivectors)[0]


System = IvectorSystem | BestSystem | PretrainedSystem


@dataclass(frozen=True)
class Recogniser:
    task: ClassVar[str] = "emotion"
    classes: tuple[str, ...]
    mfcc: MfccSettings
    systems: tuple[System, ...]  # their probabilities are averaged
    speech_check: SpeechCheck = field(default_factory=SpeechCheck)
    long_seconds: float = 10.0  # a longer recording gets a label for each window too
    window_seconds: float = 4.0  # about as long as the corpora's utterances

    @property
    def sample_rate(self) -> int:
        return int(self.mfcc.sample_frequency)

    def predict(
        self, audio: Audio, *, sample_rate: int = SAMPLE_RATE, channel: int | None = None
    ) -> dict[str, Any]:
        """`label` and `scores` of a file, or of an array at `sample_rate`; `windows` if long."""
        samples = samples_of(audio, sample_rate, self.sample_rate, channel)
        answer, seconds = self._label(samples), len(samples) / self.sample_rate
        if seconds > self.long_seconds:
            count = round(seconds / self.window_seconds)
            edges = np.linspace(0, len(samples), count + 1).astype(int)
            answer["windows"] = [
                {"start": round(a / self.sample_rate, 2), "end": round(b / self.sample_rate, 2)}
                | self._label(samples[a:b])
                for a, b in pairwise(edges.tolist())
            ]
        return answer

    def _label(self, samples: np.ndarray) -> dict[str, Any]:
        try:
            require_speech(samples, self.mfcc, self.speech_check)
        except NoSpeech:
            return {"label": NO_SPEECH, "scores": {}}
        wideband = at_16_khz(samples, self.sample_rate)
        members = [
            system.probabilities(samples if isinstance(system, IvectorSystem) else wideband)
            for system in self.systems
        ]
        scores = np.mean(members, axis=0)
        return {
            "label": self.classes[scores.argmax()],
            "scores": named_scores(self.classes, scores),
        }


def at_16_khz(samples: np.ndarray, rate: float) -> np.ndarray:
    """As the systems beyond the paper take their audio."""
    return samples if rate == SAMPLE_RATE else from_array(samples / FULL_SCALE, int(rate))
