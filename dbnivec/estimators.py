"""The UBM, the DBN and the i-vector extractor as scikit-learn estimators."""

from collections.abc import Iterable, Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, DensityMixin, TransformerMixin, clone
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from dbnivec.models.dbn.network import Examples, FinetuneSettings, finetune
from dbnivec.models.dbn.rbm import RbmSettings, pretrain
from dbnivec.models.gmm import GmmSettings, train_gmm
from dbnivec.models.ivector.extractor import IvectorSettings, Stats, baum_welch, train_extractor


def _listed(items: Any) -> Any:
    """scikit-learn takes no generators, and one could be read only once."""
    return list(items) if isinstance(items, Iterator) else items


def _frames(estimator: BaseEstimator, X: ArrayLike) -> np.ndarray:
    check_is_fitted(estimator)
    return validate_data(estimator, _listed(X), dtype=np.float32, reset=False)


class Ubm(DensityMixin, BaseEstimator):
    """A diagonal GMM. X is frames x dimensions."""

    def __init__(
        self,
        num_gauss: int = GmmSettings.num_gauss,
        num_iters: int = GmmSettings.num_iters,
        seed: int = 0,
    ) -> None:
        self.num_gauss, self.num_iters, self.seed = num_gauss, num_iters, seed

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        frames = validate_data(self, _listed(X), dtype=np.float32)
        settings = GmmSettings(self.num_gauss, self.num_iters)
        self.gmm_, self.history_ = train_gmm([frames], settings, self.seed)
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        frames = _frames(self, X)
        return self.gmm_.posteriors(frames)

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)

    def score_samples(self, X: ArrayLike) -> np.ndarray:
        frames = _frames(self, X)
        return self.gmm_.log_likelihoods(frames)

    def score(self, X: ArrayLike, y: None = None) -> float:
        return float(self.score_samples(X).mean())


class Dbn(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Pre-trained RBMs, then fine-tuning. It standardises X, which is examples x dimensions."""

    def __init__(
        self,
        pretraining: RbmSettings | None = None,
        finetuning: FinetuneSettings | None = None,
        seed: int = 0,
        device: str = "cpu",
    ) -> None:
        self.pretraining, self.finetuning = pretraining, finetuning
        self.seed, self.device = seed, device

    def fit(self, X: ArrayLike, y: ArrayLike, posteriors: ArrayLike | None = None) -> Self:
        """With `posteriors`, examples x components, a sigmoid head learns those too."""
        X, y = validate_data(self, _listed(X), _listed(y), dtype=np.float32)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.scaler_ = StandardScaler().fit(X)
        soft = None if posteriors is None else check_array(_listed(posteriors), dtype=np.float32)
        examples = Examples(self.scaler_.transform(X), labels, soft)
        pretraining = self.pretraining or RbmSettings()
        finetuning = self.finetuning or FinetuneSettings()
        stack, _ = pretrain([examples.inputs], pretraining, self.seed, self.device)
        self.dbn_, self.history_ = finetune(
            stack, [examples], len(self.classes_), finetuning, self.seed, self.device
        )
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The top hidden layer."""
        inputs = self._inputs(X)
        return self.dbn_.hidden(inputs)

    def posteriors(self, X: ArrayLike) -> np.ndarray:
        """The sigmoid head."""
        inputs = self._inputs(X)
        return self.dbn_.posteriors(inputs)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        inputs = self._inputs(X)
        return self.dbn_.class_probabilities(inputs)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def _inputs(self, X: ArrayLike) -> np.ndarray:
        frames = _frames(self, X)
        return self.scaler_.transform(frames)


class IvectorExtractor(TransformerMixin, BaseEstimator):
    """X is a list of utterances, each frames x dimensions. `fit` trains a clone of `ubm` too.

    Both methods take `posteriors`, a list of frames x components, to use in place of the UBM's.
    """

    def __init__(
        self,
        ubm: Ubm | None = None,
        dim: int = IvectorSettings.dim,
        num_iters: int = IvectorSettings.num_iters,
        seed: int = 0,
    ) -> None:
        self.ubm, self.dim, self.num_iters, self.seed = ubm, dim, num_iters, seed

    def fit(self, X: Iterable[Any], y: object = None, posteriors: Any = None) -> Self:
        X = list(X)
        self.ubm_ = clone(self.ubm or Ubm(seed=self.seed)).fit(np.concatenate(X))
        settings = IvectorSettings(self.dim, self.num_iters)
        stats = [self._stats(X, posteriors)]
        self.extractor_, self.history_ = train_extractor(self.ubm_.gmm_, stats, settings, self.seed)
        return self

    def transform(self, X: Iterable[Any], posteriors: Any = None) -> np.ndarray:
        check_is_fitted(self)
        return self.extractor_.extract(*self._stats(X, posteriors))

    def fit_transform(self, X: Iterable[Any], y: object = None, posteriors: Any = None) -> Any:
        X, posteriors = list(X), _listed(posteriors)
        return self.fit(X, y, posteriors).transform(X, posteriors)

    def _stats(self, X: Iterable[Any], posteriors: Any) -> Stats:
        utterances = [_frames(self.ubm_, each) for each in X]
        weights = map(self.ubm_.gmm_.posteriors, utterances) if posteriors is None else posteriors
        stats = [baum_welch(*pair) for pair in zip(utterances, weights, strict=True)]
        return np.array([each[0] for each in stats]), np.array([each[1] for each in stats])
