from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from dbnivec.errors import InputError
from dbnivec.models.svm import calibration, classifiers, rbf, squared_hinge
from dbnivec.models.svm.classifiers import (
    LinearSvmSettings,
    RbfSvmSettings,
    calibration_speakers,
    train_linear_svm,
    train_rbf_svm,
)

BACK_ENDS = {
    "linear": (train_linear_svm, LinearSvmSettings()),
    "rbf": (train_rbf_svm, RbfSvmSettings()),
    "rbf in a basis": (train_rbf_svm, RbfSvmSettings(exact_up_to=20)),
}
every_back_end = pytest.mark.parametrize(("train", "settings"), BACK_ENDS.values(), ids=BACK_ENDS)


def clouds(labels, dim=6, noise=1.0, seed=0):
    return np.eye(dim)[labels] + noise * np.random.default_rng(seed).normal(size=(len(labels), dim))


def curved(count, seed):
    """Three noisy classes that no planes separate."""
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (count, 8))
    scores = x[:, :3] * x[:, 3:6] + 0.2 * rng.normal(size=(count, 3))
    return x, scores.argmax(1), np.arange(count) % 10


@pytest.mark.parametrize(("count", "dim"), [(300, 10), (80, 400), (400, 250)])
def test_linear_solutions_equal_liblinears(count, dim):
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], (3, count)).astype(np.float32)
    vectors = (clouds((signs[0] > 0) * 1, dim) / dim**0.5).astype(np.float32)
    costs = (rng.random((3, count)) * [[0.01], [1], [30]]).astype(np.float32)
    ours = squared_hinge.solve(vectors, signs, costs, 1e-5, rng)
    for weights, targets, cost in zip(ours, signs, costs, strict=True):
        theirs = LinearSVC(fit_intercept=False, dual=False, tol=1e-9).fit(vectors, targets, cost)
        assert np.linalg.norm(weights - theirs.coef_) < 2e-3 * np.linalg.norm(theirs.coef_)


def test_the_linear_svm_decides_as_scikit_learns_balanced_one():
    labels = np.repeat([0, 1, 2], [500, 100, 30])
    vectors, settings = 50 + 7 * clouds(labels), LinearSvmSettings(c=(0.5,))
    ours = train_linear_svm(vectors, labels, np.arange(630) % 5, 3, settings, 0)
    scaled = (vectors - vectors.mean(0)) / np.sqrt(vectors.var(0).sum())
    theirs = LinearSVC(C=0.5).fit(scaled, labels, 210 / np.bincount(labels)[labels])
    assert (ours.probabilities(vectors).argmax(1) == theirs.predict(scaled)).mean() > 0.995


@pytest.mark.parametrize(("count", "c"), [(5000, 1e4), (200, 1e8)])
def test_the_linear_svm_converges_at_a_large_c(count, c):
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(count, 20)) / np.arange(1, 21)).astype(np.float32)
    signs = np.sign(vectors[:, :5].sum(1) + rng.normal(0, 0.3, count)).astype(np.float32)
    (ours,) = squared_hinge.solve(vectors, signs[None], np.full_like(signs, c)[None], 1e-3, rng)
    theirs = LinearSVC(C=c, fit_intercept=False, dual=False, tol=1e-9).fit(vectors, signs).coef_
    assert np.linalg.norm(ours - theirs) < 2e-3 * np.linalg.norm(theirs)


def test_the_linear_svm_warns_only_at_its_iteration_limit(monkeypatch, capsys):
    labels = np.arange(90) % 3
    arguments = clouds(labels), labels, np.arange(90) % 5, 3, LinearSvmSettings(), 0
    train_linear_svm(*arguments)
    assert not capsys.readouterr().err
    monkeypatch.setattr(squared_hinge, "_MOST_ITERATIONS", 1)
    train_linear_svm(*arguments)
    assert capsys.readouterr().err.startswith("warning: the linear SVM did not converge")


def test_what_only_identifies_the_speaker_earns_no_confidence():
    speakers = np.arange(600) % 30
    labels, vectors = speakers % 2, clouds(speakers, dim=30, noise=0.1)
    svm = train_linear_svm(vectors, labels, speakers, 2, LinearSvmSettings(), 0)
    assert svm.probabilities(vectors).max() < 0.7


def test_a_large_c_is_chosen_when_the_classes_differ_faintly():
    labels = np.arange(600) % 2
    vectors = clouds(labels, noise=0.3) * [0.02, 0.02, 1, 1, 1, 1]
    assert train_linear_svm(vectors, labels, np.arange(600) % 7, 2, LinearSvmSettings(), 0).c >= 10


def test_the_kernel_equals_scikit_learns():
    x, y = 100 + clouds(np.zeros(20, int)), 100 + clouds(np.ones(30, int), seed=1)
    ours = rbf.kernel(*rbf.kernel_factors(x, y, 0.2))
    np.testing.assert_allclose(ours, rbf_kernel(x, y, gamma=0.2), atol=1e-5)


@pytest.mark.parametrize(("exact_up_to", "agreement"), [(3000, 0.98), (0, 0.93)])
def test_the_rbf_svm_decides_as_libsvm_and_is_calibrated(exact_up_to, agreement):
    (vectors, labels, speakers), (tests, truth, _) = curved(3000, 0), curved(6000, 1)
    svm = train_rbf_svm(vectors, labels, speakers, 3, RbfSvmSettings(exact_up_to=exact_up_to), 0)
    ours, theirs = (
        svm.probabilities(tests),
        SVC(C=16, gamma=0.2).fit(vectors, labels).predict(tests),
    )
    accuracy = (ours.argmax(1) == truth).mean()
    assert (ours.argmax(1) == theirs).mean() > agreement
    assert accuracy > (theirs == truth).mean() - 0.003
    assert ours.max(1).mean() == pytest.approx(accuracy, abs=0.04)


@pytest.mark.parametrize("change", [{"solver": "exact"}, {"gamma": 2.0}, {"c": 256.0}])
def test_libsvm_solves_on_request_and_where_the_approximation_would_stray(change):
    (vectors, labels, speakers), tests = curved(600, 0), curved(1000, 1)[0]
    settings, labels = RbfSvmSettings(exact_up_to=100, **change), labels % 2
    assert settings.is_exact(600)
    assert not replace(settings, solver="approximate").is_exact(50)
    ours = train_rbf_svm(vectors, labels, speakers, 2, settings, 0).machines.decisions(tests)
    theirs = SVC(C=settings.c, gamma=settings.gamma).fit(vectors, labels).decision_function(tests)
    np.testing.assert_allclose(-ours[0], theirs, atol=0.02)


@pytest.mark.parametrize(("solver", "warns"), [("auto", True), ("exact", False)])
def test_a_slow_exact_solution_that_was_not_asked_for_is_announced(
    solver, warns, monkeypatch, capsys
):
    monkeypatch.setattr(classifiers, "_SLOW_EXAMPLES", 50)
    train_rbf_svm(*curved(60, 0), 3, RbfSvmSettings(gamma=2.0, solver=solver), 0)
    assert capsys.readouterr().err.startswith("warning: the exact SVM") == warns


def test_by_default_only_a_large_problem_is_approximate():
    assert [RbfSvmSettings().is_exact(count) for count in (4096, 4097)] == [True, False]


@pytest.mark.parametrize("solver", ["exact", "approximate"])
def test_calibration_changes_only_the_scale(solver):
    arguments = *curved(500, 0), 3, RbfSvmSettings(solver=solver), 0
    plain, calibrated = (train_rbf_svm(*arguments, calibrate=each) for each in (False, True))
    assert plain.scale == 1 != calibrated.scale
    np.testing.assert_equal(vars(plain.machines), vars(calibrated.machines))


def test_a_scale_fitted_on_held_out_speakers_makes_confidence_equal_accuracy():
    (vectors, labels, speakers), (tests, truth, _) = curved(1500, 0), curved(4000, 1)
    labels, truth = labels + 1, truth + 1  # class 0 is never seen
    held = calibration_speakers(labels, speakers, 0)
    assert len(set(speakers[held])) == 2
    assert not set(speakers[held]) & set(speakers[~held])
    rest = vectors[~held], labels[~held], speakers[~held]
    svm = train_rbf_svm(*rest, 4, RbfSvmSettings(), 0, calibrate=False)
    scale = svm.fitted_scale(vectors[held], labels[held])
    found = replace(svm, scale=scale).probabilities(tests)
    assert found.max(1).mean() == pytest.approx((found.argmax(1) == truth).mean(), abs=0.05)
    assert svm.fitted_scale(vectors[:9], np.zeros(9, int)) == 1


def test_the_rbf_svm_is_the_same_on_torch(torch_device):
    vectors, labels, speakers = curved(1000, 0)
    first, again, on_torch = (
        train_rbf_svm(vectors, labels, speakers, 3, RbfSvmSettings(exact_up_to=0), 0, device)
        for device in ("cpu", "cpu", torch_device)
    )
    expected = first.probabilities(vectors)
    np.testing.assert_array_equal(again.probabilities(vectors), expected)
    assert abs(on_torch.probabilities(vectors) - expected).mean() < 0.01


def test_calibration_recovers_a_planted_scale():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=(5000, 4))
    labels = rng.multinomial(1, softmax(2.5 * scores, axis=1)).argmax(1)
    assert calibration.fit_scale(scores, labels, np.ones(5000))[0] == pytest.approx(2.5, rel=0.1)


def test_inner_folds_hold_out_whole_speakers():
    speakers, labels = np.arange(120) // 12, np.arange(120) % 4
    folds = calibration.inner_folds(labels, speakers, 3, np.random.default_rng(0))
    assert (folds.sum(0) == 1).all()
    for held_out in folds:
        assert not set(speakers[held_out]) & set(speakers[~held_out])


@every_back_end
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("labels", "speakers"),
    [
        ([0, 1, 3] * 8, ["ann"] * 24),
        ([0, 1] * 10 + [3] * 6, ["ann"] * 10 + ["bo"] * 10 + ["cy"] * 6),
        ([0] * 9 + [3] * 9, ["ann"] * 9 + ["bo"] * 9),
        ([0, 1, 3], ["ann", "bo", "cy"]),
        ([3] * 9, ["ann", "bo", "cy"] * 3),
        ([3], ["ann"]),
    ],
    ids=["one speaker", "rare class", "speaker a class", "one each", "one class", "one example"],
)
def test_scant_training_sets(train, settings, labels, speakers):
    labels = np.array(labels)
    vectors = clouds(labels, noise=0.05)
    svm = train(vectors, labels, speakers, 4, settings, 0)
    probabilities = svm.probabilities(vectors)
    np.testing.assert_array_equal(probabilities.argmax(1), labels)
    np.testing.assert_allclose(probabilities.sum(1), 1)
    assert not probabilities[:, 2].any()
    assert svm.probabilities(vectors[:0]).shape == (0, 4)


@every_back_end
@pytest.mark.filterwarnings("error")
def test_identical_vectors_give_even_odds(train, settings):
    svm = train(np.ones((400, 3)), np.arange(400) % 2, np.arange(400) % 5, 2, settings, 0)
    np.testing.assert_allclose(svm.probabilities(np.ones((1, 3))), 0.5, atol=0.1)


@every_back_end
def test_vectors_with_nan_are_refused(train, settings):
    with pytest.raises(InputError, match="NaN"):
        train(np.array([[0.0], [np.nan]]), np.arange(2), ["ann", "bo"], 2, settings, 0)
