"""An exported emotion system, which labels new audio."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar

import numpy as np

from dbnivec.audio import SAMPLE_RATE, at_16_khz
from dbnivec.audio.disk import Array
from dbnivec.emotion import statistics
from dbnivec.emotion.best import BestSystem
from dbnivec.emotion.classifier import Classifier
from dbnivec.emotion.network import FrameNetwork
from dbnivec.emotion.pretrained import PretrainedSystem
from dbnivec.emotion.windows import Window, cut_at_pauses
from dbnivec.errors import NoSpeech
from dbnivec.features.frontend import FrontendSettings, frame_features
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.speech import (
    Detector,
    SpeechDetector,
    VoicingCheck,
    require_speech,
    speech_spans,
)
from dbnivec.kaldi.waves import Clip, clip_of
from dbnivec.models.analysis import Adapter, Analysis
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import Extractor
from dbnivec.models.ivector.weighted import WeightedExtractor
from dbnivec.storage.bundle import NO_SPEECH, Answer, Audio, named_scores

UTTERANCE_SECONDS = 40  # the most that is analysed in one piece; IEMOCAP's longest has 34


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
        return self.answer(self._clip(audio, sample_rate, channel))

    def embed(
        self, audio: Audio, *, sample_rate: int = SAMPLE_RATE, channel: int | None = None
    ) -> np.ndarray:
        """Its systems' i-vectors or embeddings, end to end. Raises NoSpeech."""
        return self.analyse_recording(self._clip(audio, sample_rate, channel).sound).embedding

    def _clip(self, audio: Audio, rate: int, channel: int | None) -> Clip:
        find_speech = partial(speech_spans, detector=self.detector)
        return clip_of(audio, rate, self.sample_rate, channel, find_speech)

    def analyse(self, samples: np.ndarray) -> Analysis:
        """`samples` are at the model's rate, on the 16-bit scale. Raises NoSpeech."""
        require_speech(samples, self.sample_rate, self.detector)
        wideband = at_16_khz(samples, self.sample_rate)
        members = [
            system.analyse(samples if isinstance(system, IvectorSystem) else wideband)
            for system in self.systems
        ]
        return Analysis.averaged(members).adapted(self.adapters)

    def analyse_recording(self, sound: Array) -> Analysis:
        """`analyse`, for any length. A long one is judged by its speech alone."""
        if self._is_short(sound):
            return self.analyse(sound[:])
        windows = self._windows(sound)
        return self._whole(sound, windows, (self._analyse_window(sound, x) for x in windows))

    def answer(self, clip: Clip) -> Answer:
        """For the clip's own channel, with `channels` if another holds other speech."""
        main = self._label_with_windows(clip.sound)
        channels = [
            main if sound is clip.sound else self._label_with_windows(sound)
            for sound in clip.parties()
        ]
        if all(each is main or each["label"] == NO_SPEECH for each in channels):
            return main
        return main | {"channels": [{"channel": n} | each for n, each in enumerate(channels)]}

    def _is_short(self, sound: Array) -> bool:
        return len(sound) <= self.long_seconds * self.sample_rate

    def _windows(self, sound: Array) -> list[Window]:
        spans = speech_spans(sound, self.sample_rate, self.detector)
        return cut_at_pauses(spans, len(sound), self.window_seconds * self.sample_rate)

    def _analyse_window(self, sound: Array, window: Window) -> Analysis | None:
        start, end, speech = window
        return _unless_no_speech(self.analyse, sound[start:end]) if speech else None

    def _whole(
        self, sound: Array, windows: Sequence[Window], analyses: Iterable[Analysis | None]
    ) -> Analysis:
        """In one piece, as recipes take an utterance; or else the mean of the windows' analyses."""
        hears_pauses = isinstance(self.detector, VoicingCheck)  # as format 1 always did
        heard = [each for each in windows if each.speech or hears_pauses]
        if 0 < sum(x.end - x.start for x in heard) <= UTTERANCE_SECONDS * self.sample_rate:
            return self.analyse(np.concatenate([sound[x.start : x.end] for x in heard]))
        pairs = zip(windows, analyses, strict=True)
        return _weighted_mean((window.speech, each) for window, each in pairs if each)

    def _label_with_windows(self, sound: Array) -> Answer:
        if self._is_short(sound):
            return self._label(_unless_no_speech(self.analyse, sound[:]))
        rate, windows = self.sample_rate, self._windows(sound)
        found = (self._analyse_window(sound, each) for each in windows)
        # No array is kept meanwhile: even small ones would fragment the heap around torch's.
        scores = [x and x.probabilities.tolist() for x in found]
        analyses = [Analysis(np.empty(0), np.array(x)) if x else None for x in scores]
        whole = _unless_no_speech(self._whole, sound, windows, analyses)
        return self._label(whole) | {
            "windows": [
                {"start": round(start / rate, 2), "end": round(end / rate, 2)} | self._label(each)
                for (start, end, _), each in zip(windows, analyses, strict=True)
            ]
        }

    def _label(self, found: Analysis | None) -> Answer:
        if not found:
            return {"label": NO_SPEECH, "scores": {}}
        return {
            "label": self.classes[found.probabilities.argmax()],
            "scores": named_scores(self.classes, found.probabilities),
        }


def _unless_no_speech(analyse: Callable[..., Analysis], *arguments: object) -> Analysis | None:
    try:
        return analyse(*arguments)
    except NoSpeech:
        return None


def _weighted_mean(weighted: Iterable[tuple[int, Analysis]]) -> Analysis:
    """Raises NoSpeech if there is nothing."""
    total, sums = 0, [np.zeros(1), np.zeros(1)]
    for weight, analysis in weighted:
        total += weight
        sums = [before + weight * each for before, each in zip(sums, analysis, strict=True)]
    if not total:
        raise NoSpeech("no speech")
    return Analysis(*((each / total).astype(np.float32) for each in sums))
