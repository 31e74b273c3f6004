"""The system `pretrained`: a linear SVM on the embeddings of a pre-trained speech encoder."""

from dataclasses import dataclass

import numpy as np

from dbnivec.audio import FULL_SCALE
from dbnivec.errors import InputError
from dbnivec.features.encoder import EncoderSettings, embedding
from dbnivec.features.speech import SpeechDetector, only_speech
from dbnivec.models.analysis import Analysis
from dbnivec.models.svm.classifiers import LinearSvm
from dbnivec.models.whisper import Whisper


@dataclass(frozen=True)
class PretrainedSystem:
    encoder: EncoderSettings | Whisper  # a bundle names a large encoder, and holds a small one
    svm: LinearSvm
    detector: SpeechDetector | None = None  # a model of format 1 hears the whole recording

    def analyse(self, samples: np.ndarray) -> Analysis:
        if self.detector:
            samples = only_speech(samples, self.detector, self.detector.context)
        vector = encode(samples, self.encoder)
        if isinstance(self.encoder, EncoderSettings) and len(vector) != self.svm.weights.shape[1]:
            raise InputError(f"{self.encoder.model}: is not the encoder of training; restore it")
        return Analysis(vector, self.svm.probabilities(vector[None])[0])


def encode(
    samples: np.ndarray, encoder: EncoderSettings | Whisper, device: str = "cpu"
) -> np.ndarray:
    """One vector, of audio at 16 kHz on the 16-bit scale."""
    if isinstance(encoder, Whisper):
        return encoder.embedding(samples / FULL_SCALE)
    return embedding(samples, encoder, device)
