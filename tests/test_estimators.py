import numpy as np
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from dbnivec.estimators import Dbn, IvectorExtractor, Ubm
from dbnivec.models.dbn.network import FinetuneSettings


def test_ubm_fits_as_well_as_scikit_learns():
    x, _ = make_blobs(2000, 5, centers=3, random_state=0)
    theirs = GaussianMixture(3, covariance_type="diag", random_state=0).fit(x)
    assert abs(clone(Ubm(3)).fit(x).score(x) - theirs.score(x)) < 1e-3


def test_dbn_cross_validates_with_named_classes():
    x, y = make_blobs(600, 5, centers=3, random_state=0)
    dbn, names = Dbn(finetuning=FinetuneSettings(batch_size=16)), np.array(["a", "b", "c"])[y]
    assert cross_val_score(dbn, x, names, cv=2).min() > 0.9
    assert dbn.fit(x, names, np.eye(3)[y]).posteriors(x).argmax(1).tolist() == y.tolist()


def test_ivectors_in_a_pipeline():
    rng, y = np.random.default_rng(0), np.arange(60) % 2
    utterances = [rng.normal(0.6 * label, 1, (rng.integers(40, 80), 4)) for label in y]
    pipeline = make_pipeline(IvectorExtractor(Ubm(2), dim=3), LinearSVC())
    assert cross_val_score(pipeline, utterances, y, cv=3).min() > 0.9
