"""The DBN over a syllable's raw features (section 3), and the SVM behind it (Fig. 3)."""

from dataclasses import dataclass

import numpy as np

from dbnivec.models.analysis import Analysis
from dbnivec.models.dbn.network import Dbn
from dbnivec.models.standardiser import Standardiser
from dbnivec.models.svm.classifiers import RbfSvm


@dataclass(frozen=True)
class ToneDbn:
    """What final.dbn holds."""

    standardise: Standardiser
    dbn: Dbn

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """The high-level tone features: the top layer's activities."""
        return self.dbn.hidden(self.standardise(features))


@dataclass(frozen=True)
class Classifier:
    """What final.svm holds. The paper's features lie within [-1, 1], as its gamma of 0.2 needs."""

    transform: ToneDbn | Standardiser | None
    svm: RbfSvm

    def probabilities(self, features: np.ndarray) -> np.ndarray:
        """syllables x tones."""
        return self.analyse(features).probabilities

    def analyse(self, features: np.ndarray) -> Analysis:
        """The embedding is what the SVM takes."""
        vectors = self.transform(features) if self.transform else features
        probabilities = self.svm.probabilities(vectors)
        return Analysis(vectors.astype(np.float32), probabilities.astype(np.float32))
