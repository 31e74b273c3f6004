"""An exported tone system, which labels new audio, and stage 10, which writes it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from dbnivec.audio import SAMPLE_RATE
from dbnivec.errors import InputError, NoSpeech
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import PitchSettings
from dbnivec.jobs.task import Task
from dbnivec.pipeline import store
from dbnivec.pipeline.bundle import NO_SPEECH, Audio, export_tasks, named_scores, samples_of
from dbnivec.pipeline.experiment import Fold
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.alignments import Speech, aligner_path, timed
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.best.model import ContourModel
from dbnivec.tone.best.tasks import model_path
from dbnivec.tone.classifier import Classifier, classifier_path
from dbnivec.tone.features import frame_features, frame_seconds
from dbnivec.tone.syllable_features import networks_path, prosodic_features
from dbnivec.tone.systems import ARTICULATORY, BEST, TONES, Exp
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable

Answer = dict[str, Any]


@dataclass(frozen=True)
class SvmSystem:
    """The paper's test path: prosodic features, maybe articulatory ones and the DBN, the SVM."""

    articulation: Articulation | None
    classifier: Classifier

    def probabilities(self, speech: Speech) -> np.ndarray:
        """syllables x tones."""
        features = [prosodic_features(speech)]
        if self.articulation:
            features.append(self.articulation.features(speech.normalised, speech.spans))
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

        Each has `syllable`, `start`, `end`, the `tone` heard, `scores`, and the tone `expected`,
        which is None for toneless pinyin.
        """
        if not text:
            raise InputError("a tone model needs to know what is said; give it as --text")
        written = syllables(text, spoken=self.tones == "spoken")
        samples = samples_of(audio, sample_rate, self.sample_rate, channel)
        try:
            mfccs, track = frame_features(samples, self.mfcc, self.pitch)
        except NoSpeech:
            return {"label": NO_SPEECH, "syllables": []}
        spans = self.aligner.align(mfccs, written).spans
        scores = self.system.probabilities(Speech(mfccs, track, spans, self.aligner.usual_cepstrum))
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


def export(exp: Exp) -> Iterator[Task]:
    return export_tasks(exp, partial(_assemble, exp), partial(_parts, exp))


def _assemble(exp: Exp, fold: Fold) -> Recogniser:
    aligner, model, *networks = _parts(exp, fold)
    system: SvmSystem | ContourModel
    if exp.export == BEST:
        system = store.load(model, ContourModel)
    else:
        articulation = store.load(networks[0], Articulation) if networks else None
        system = SvmSystem(articulation, store.load(model, Classifier))
    own = exp.settings
    return Recogniser(TONES, own.tones, own.mfcc, own.pitch, store.load(aligner, Aligner), system)


def _parts(exp: Exp, fold: Fold) -> list[Path]:
    if exp.export == BEST:
        return [aligner_path(exp, fold), model_path(exp, fold)]
    networks = [networks_path(exp, fold)] if exp.export in ARTICULATORY else []
    return [aligner_path(exp, fold), classifier_path(exp, str(exp.export), fold), *networks]
