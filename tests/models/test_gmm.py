import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from dbnivec.errors import InputError
from dbnivec.models.gmm import Gmm, GmmSettings, GmmStats, estimate_gmm, expect, train_gmm


def random_gmm(rng, count, dim, separation=1.0):
    weights = rng.dirichlet(np.full(count, 10))
    return Gmm(weights, rng.normal(5, separation, (count, dim)), rng.uniform(0.5, 2, (count, dim)))


def draw(rng, gmm, count):
    chosen = rng.choice(len(gmm.weights), count, p=gmm.weights)
    return rng.normal(gmm.means[chosen], np.sqrt(gmm.variances[chosen])).astype(np.float32)


@pytest.mark.parametrize("full", [False, True])
def test_scores_equal_scipys_densities(full):
    rng = np.random.default_rng(0)
    gmm = random_gmm(rng, 5, 7)
    frames = draw(rng, gmm, 2500)
    if full:
        roots = rng.normal(size=(5, 7, 20)) / 4
        gmm = Gmm(gmm.weights, gmm.means, roots @ roots.mT)
    parts = zip(gmm.means, gmm.variances, strict=True)
    joint = np.log(gmm.weights) + np.transpose(
        [multivariate_normal(*p).logpdf(frames) for p in parts]
    )
    np.testing.assert_allclose(gmm.posteriors(frames), softmax(joint, axis=1), atol=1e-4)
    np.testing.assert_allclose(gmm.log_likelihoods(frames), logsumexp(joint, axis=1), atol=1e-4)
    assert gmm.posteriors(frames[:0]).shape == (0, 5)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("count", "dim"), [(1, 1), (3, 4), (16, 39), (37, 8)])
def test_em_follows_scikit_learn(count, dim):
    rng = np.random.default_rng(count)
    frames = draw(rng, random_gmm(rng, count, dim), 6001)
    gmm = estimate_gmm(GmmStats.of(frames, rng.dirichlet(np.full(count, 0.1), len(frames))))
    peer = GaussianMixture(
        count, covariance_type="diag", reg_covar=0, tol=0, max_iter=4, init_params="random",
        weights_init=gmm.weights, means_init=gmm.means, precisions_init=1 / gmm.variances,
    ).fit(frames.astype(np.float64))  # fmt: skip
    for _ in range(4):
        stats, log_likelihood = expect(gmm, np.split(frames, [0, 1, 1000]))
        gmm = estimate_gmm(stats, gmm)
    assert log_likelihood == pytest.approx(peer.lower_bound_, abs=1e-4)
    np.testing.assert_allclose(gmm.weights, peer.weights_, atol=1e-5)
    np.testing.assert_allclose(gmm.means, peer.means_, atol=1e-3)
    np.testing.assert_allclose(gmm.variances, peer.covariances_, atol=1e-3)


@pytest.mark.parametrize("seed", range(4))
def test_the_likelihood_never_falls(seed):
    rng = np.random.default_rng(seed)
    frames = rng.gamma(2, size=(30_000, 5)).astype(np.float32)
    curve = train_gmm([frames], GmmSettings(8, 10), seed)[1]["log_likelihood"]
    assert np.diff(curve).min() > -1e-6
    assert curve[-1] > curve[0]


def test_a_planted_mixture_is_found_however_the_blocks_are_cut():
    rng = np.random.default_rng(0)
    truth = random_gmm(rng, 4, 10, separation=4)
    frames = draw(rng, truth, 90_000)
    whole, _ = train_gmm([frames], GmmSettings(4, 3), seed=0)
    cut, _ = train_gmm(np.array_split(frames, 37), GmmSettings(4, 3), seed=0, threads=2)
    np.testing.assert_allclose(cut.means, whole.means, atol=1e-4)
    np.testing.assert_allclose(np.sort(whole.means, 0), np.sort(truth.means, 0), atol=0.05)


def test_a_constant_column_and_one_near_10000_have_right_variances():
    rng = np.random.default_rng(0)
    frames = draw(rng, random_gmm(rng, 2, 8, separation=6), 50_000)
    frames[:, :4] = rng.normal([0, 9999.9, 10_000, 0], [0, 0, 0.1, 1e-4], (len(frames), 4))
    gmm, _ = train_gmm([frames], GmmSettings(2, 5), seed=0)
    np.testing.assert_allclose(gmm.variances[:, :4], [[1e-3, 1e-3, 1e-2, 1e-8]] * 2, rtol=0.05)
    np.testing.assert_allclose(gmm.means[:, :3], [[0, 9999.9, 10_000]] * 2, atol=0.01)
    posteriors = gmm.posteriors(frames)
    again = estimate_gmm(GmmStats.of(frames, posteriors))
    np.testing.assert_allclose(again.variances, gmm.variances, rtol=1e-3)


@pytest.mark.parametrize("distinct", [1, 3])
def test_fewer_distinct_frames_than_components_give_a_sound_model(distinct):
    frames = np.repeat(np.random.default_rng(0).normal(size=(distinct, 4)), 100, axis=0)
    gmm, history = train_gmm([frames], GmmSettings(8, 3), seed=0)
    assert np.isfinite(history["log_likelihood"]).all()
    assert gmm.variances.min() > 0
    np.testing.assert_allclose(gmm.posteriors(frames + 100).sum(axis=1), 1, rtol=1e-5)


def test_outside_posteriors_give_weighted_moments_and_a_dead_output_is_harmless():
    rng = np.random.default_rng(0)
    frames, posteriors = rng.normal(3, 2, (500, 4)), rng.random((500, 3)) * [1, 0.5, 0]
    halves = (GmmStats.of(frames[part], posteriors[part]) for part in (slice(99), slice(99, None)))
    gmm = estimate_gmm(next(halves) + next(halves))
    covariance = np.cov(frames.T, aweights=posteriors[:, 1], bias=True)
    np.testing.assert_allclose(gmm.means[1], np.average(frames, 0, posteriors[:, 1]))
    np.testing.assert_allclose(gmm.variances[1], np.diag(covariance))
    np.testing.assert_allclose(gmm.variances[2], 4, rtol=0.2)
    assert 0 < gmm.weights[2] < 1e-9


@pytest.mark.parametrize(
    ("blocks", "words"),
    [
        ([], "0 frames are too few for 16"),
        ([np.ones((20, 3))], "20 frames are too few for 16"),
        ([np.full((99, 3), np.nan)], "NaN"),
        ([np.ones((99, 3)), np.ones((99, 4))], "4 columns"),
    ],
)
def test_unusable_frames_are_refused(blocks, words):
    with pytest.raises(InputError, match=words):
        train_gmm(blocks, GmmSettings(), seed=0)
