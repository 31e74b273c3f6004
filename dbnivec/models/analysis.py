"""What a recogniser makes of speech: embeddings, and class probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dbnivec.models.layers import softmax


class Analysis(NamedTuple):
    """Two vectors for an utterance, or two matrices with a row for each syllable."""

    embedding: np.ndarray
    probabilities: np.ndarray

    @classmethod
    def averaged(cls, members: Sequence["Analysis"]) -> "Analysis":
        """The mean of their probabilities, with their embeddings end to end."""
        embeddings, probabilities = zip(*members, strict=True)
        return cls(np.hstack(embeddings, dtype=np.float32), np.mean(probabilities, axis=0))

    def adapted(self, adapters: Sequence["Adapter"] | None) -> "Analysis":
        found = self
        for adapter in adapters or ():
            found = Analysis(self.embedding, adapter.probabilities(found))
        return found


@dataclass(frozen=True)
class Adapter:
    """A softmax layer on a model's embedding and log probabilities, which `dbnivec adapt` fits."""

    weights: np.ndarray  # classes x dims
    prior_weights: np.ndarray  # classes x the model's classes
    biases: np.ndarray
    floor: float  # added to the model's probabilities

    def probabilities(self, found: Analysis) -> np.ndarray:
        prior = np.log(found.probabilities + self.floor) @ self.prior_weights.T
        return softmax(found.embedding @ self.weights.T + prior + self.biases)
