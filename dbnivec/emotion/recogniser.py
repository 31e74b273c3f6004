"""An exported emotion system, which labels new audio."""

from dataclasses import dataclass, field
from itertools import pairwise
from typing import ClassVar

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
from dbnivec.features.speech import Detector, SpeechDetector, require_speech
from dbnivec.kaldi.waves import Clip, clip_of
from dbnivec.models.analysis import Adapter, Analysis
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import Extractor
from dbnivec.models.ivector.weighted import WeightedExtractor
from dbnivec.storage.bundle import NO_SPEECH, Answer, Audio, named_scores


@dataclass(frozen=True)
class IvectorSystem:
    """The paper's test path: MFCCs, posteriors, statistics, an i-vector, the SVM."""

    mfcc: MfccSettings
    frontend: FrontendSettings
    posterior_model: Gmm | FrameNetwork
    normalise: bool
    extractor: Extractor | WeightedExtractor
    classifier: Classifier

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        return statistics.frame_posteriors(self.posterior_model, frames, self.normalise)

    def analyse(self, samples: np.ndarray) -> Analysis:
        frames, _ = frame_features(samples, self.mfcc, self.frontend)
        stats = statistics.statistics(frames, self.posteriors(frames))
        ivectors = self.extractor.extract(*statistics.unpack(stats[None]))
        return Analysis(ivectors[0], self.classifier.probabilities(ivectors)[0])


System = IvectorSystem | BestSystem | PretrainedSystem


@dataclass(frozen=True)
class Recogniser:
    task: ClassVar[str] = "emotion"
    classes: tuple[str, ...]
    mfcc: MfccSettings
    systems: tuple[System, ...]  # several are a fusion: their probabilities are averaged
    detector: Detector = field(default_factory=SpeechDetector, metadata={"key": "speech_check"})
    long_seconds: float = 10.0  # a longer recording gets a label for each window too
    window_seconds: float = 4.0  # about as long as the corpora's utterances
    adapters: tuple[Adapter, ...] | None = None  # in order; `classes` are the last one's

    @property
    def sample_rate(self) -> int:
        return int(self.mfcc.sample_frequency)

    def predict(
        self, audio: Audio, *, sample_rate: int = SAMPLE_RATE, channel: int | None = None
    ) -> Answer:
        """`label` and `scores` of a file, or of an array at `sample_rate`.

        A long recording gets `windows` too, and a call `channels`.
        """
        return self.answer(clip_of(audio, sample_rate, self.sample_rate, channel))

    def embed(
        self, audio: Audio, *, sample_rate: int = SAMPLE_RATE, channel: int | None = None
    ) -> np.ndarray:
        """Its systems' i-vectors or embeddings, end to end. Raises NoSpeech."""
        return self.analyse(
            clip_of(audio, sample_rate, self.sample_rate, channel).samples
        ).embedding

    def analyse(self, samples: np.ndarray) -> Analysis:
        """`samples` are at the model's rate, on the 16-bit scale. Raises NoSpeech."""
        require_speech(samples, self.sample_rate, self.detector)
        wideband = at_16_khz(samples, self.sample_rate)
        members = [
            system.analyse(samples if isinstance(system, IvectorSystem) else wideband)
            for system in self.systems
        ]
        return Analysis.averaged(members).adapted(self.adapters)

    def answer(self, clip: Clip) -> Answer:
        """For the clip's own channel, with `channels` if another holds other speech."""
        main = self._label_with_windows(clip.samples)
        channels = [
            main if samples is clip.sound else self._label_with_windows(samples[:])
            for samples in clip.parties()
        ]
        if all(each is main or each["label"] == NO_SPEECH for each in channels):
            return main
        return main | {"channels": [{"channel": n} | each for n, each in enumerate(channels)]}

    def _label_with_windows(self, samples: np.ndarray) -> Answer:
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

    def _label(self, samples: np.ndarray) -> Answer:
        try:
            scores = self.analyse(samples).probabilities
        except NoSpeech:
            return {"label": NO_SPEECH, "scores": {}}
        return {
            "label": self.classes[scores.argmax()],
            "scores": named_scores(self.classes, scores),
        }


def at_16_khz(samples: np.ndarray, rate: float) -> np.ndarray:
    """As the systems beyond the paper take their audio."""
    return samples if rate == SAMPLE_RATE else from_array(samples / FULL_SCALE, int(rate))
