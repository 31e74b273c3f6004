"""An exported emotion system, which labels new audio, and stage 11, which writes it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.emotion import best, pretrained, statistics
from dbnivec.emotion.best_model import BestSystem
from dbnivec.emotion.classifier import Classifier, classifier_path
from dbnivec.emotion.data import classes
from dbnivec.emotion.features import at_16_khz, frame_features
from dbnivec.emotion.ivectors import extractor_path
from dbnivec.emotion.network import FrameNetwork
from dbnivec.emotion.pretrained import PretrainedSystem
from dbnivec.emotion.results import fusion
from dbnivec.emotion.systems import BEST, PRETRAINED, Exp, members
from dbnivec.errors import NoSpeech
from dbnivec.features.mfcc import MfccSettings
from dbnivec.jobs.task import Task
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import Extractor
from dbnivec.models.ivector.weighted import WeightedExtractor
from dbnivec.pipeline import store
from dbnivec.pipeline.bundle import NO_SPEECH, Audio, export_tasks, named_scores, samples_of
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.kaldi_models import read_extractor
from dbnivec.pipeline.speech import require_speech

LONG_SECONDS = 10.0  # a longer recording gets a label for each window too
WINDOW_SECONDS = 4.0  # about as long as the corpora's utterances
BEYOND = {BEST: best, PRETRAINED: pretrained}


@dataclass(frozen=True)
class IvectorSystem:
    """The paper's test path: MFCCs, posteriors, statistics, an i-vector, the SVM."""

    mfcc: MfccSettings
    posterior_model: Gmm | FrameNetwork
    normalise: bool
    extractor: Extractor | WeightedExtractor
    classifier: Classifier

    def probabilities(self, samples: np.ndarray) -> np.ndarray:
        frames = frame_features(samples, self.mfcc)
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
    systems: tuple[System, ...]  # several are fused

    @property
    def sample_rate(self) -> int:
        return int(self.mfcc.sample_frequency)

    def predict(
        self, audio: Audio, *, sample_rate: int = SAMPLE_RATE, channel: int | None = None
    ) -> dict[str, Any]:
        """`label` and `scores` of a file, or of an array at `sample_rate`; `windows` if long."""
        samples = samples_of(audio, sample_rate, self.sample_rate, channel)
        answer, seconds = self._label(samples), len(samples) / self.sample_rate
        if seconds > LONG_SECONDS:
            edges = np.linspace(0, len(samples), round(seconds / WINDOW_SECONDS) + 1).astype(int)
            answer["windows"] = [
                {"start": round(a / self.sample_rate, 2), "end": round(b / self.sample_rate, 2)}
                | self._label(samples[a:b])
                for a, b in pairwise(edges.tolist())
            ]
        return answer

    def _label(self, samples: np.ndarray) -> dict[str, Any]:
        try:
            require_speech(samples, self.mfcc)
        except NoSpeech:
            return {"label": NO_SPEECH, "scores": {}}
        wideband = at_16_khz(samples, self.sample_rate)
        scores = fusion(
            [
                system.probabilities(samples if isinstance(system, IvectorSystem) else wideband)
                for system in self.systems
            ]
        )
        return {
            "label": self.classes[scores.argmax()],
            "scores": named_scores(self.classes, scores),
        }


def export(exp: Exp) -> Iterator[Task]:
    return export_tasks(exp, partial(_assemble, exp), partial(_parts, exp))


def _assemble(exp: Exp, fold: Fold) -> Recogniser:
    systems = [_load(exp, system, fold) for system in members(str(exp.export))]
    return Recogniser(tuple(classes(exp)), exp.settings.mfcc, tuple(systems))


def _load(exp: Exp, system: str, fold: Fold) -> System:
    if system in BEYOND:
        return BEYOND[system].load_system(exp, fold)
    return IvectorSystem(
        exp.settings.mfcc,
        statistics.load_posterior_model(exp, system, fold),
        statistics.normalises(exp, system),
        read_extractor(extractor_path(exp, system, fold)),
        store.load(classifier_path(exp, system, fold), Classifier),
    )


def _parts(exp: Exp, fold: Fold) -> list[Path]:
    return [file for system in members(str(exp.export)) for file in _files(exp, system, fold)]


def _files(exp: Exp, system: str, fold: Fold) -> list[Path]:
    if system in BEYOND:
        return BEYOND[system].model_files(exp, fold)
    files = statistics.posterior_source, extractor_path, classifier_path
    return [file(exp, system, fold) for file in files]
