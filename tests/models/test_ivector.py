import numpy as np
import pytest
from scipy.linalg import block_diag, subspace_angles
from scipy.stats import multivariate_normal

from dbnivec.errors import InputError
from dbnivec.models.gmm import Gmm, GmmSettings, train_gmm
from dbnivec.models.ivector.extractor import Extractor, IvectorSettings, baum_welch, train_extractor
from dbnivec.models.ivector.subspace import moments, pack, unpack


def planted(seed, utterances, *, full=False, frames=20.0, shape=(4, 6, 3)):
    """A GMM, a T, and the statistics of utterances drawn from M = m + Tw."""
    rng = np.random.default_rng(seed)
    count, dim, rank = shape
    roots = rng.normal(size=(count, dim, 3 * dim)) / 4
    covariances = roots @ roots.mT * (1 if full else np.eye(dim))
    variances = covariances if full else covariances.diagonal(0, 1, 2)
    gmm = Gmm(np.full(count, 1 / count), rng.normal(10, 3, (count, dim)), variances)
    t = rng.normal(size=shape) / 2
    zeroth = rng.uniform(0.1, 2, (utterances, count, 1)) * frames
    means = gmm.means + np.einsum("cdr,ur->ucd", t, rng.normal(size=(utterances, rank)))
    noise = np.einsum("cij,ucj->uci", np.linalg.cholesky(covariances), rng.normal(size=means.shape))
    return gmm, t, (zeroth[:, :, 0], zeroth * means + np.sqrt(zeroth) * noise)


def mean_covariance(variances, counts):
    """Of an utterance's per-component frame means, given w."""
    blocks = variances if variances.ndim == 3 else map(np.diag, variances)
    return block_diag(*(block / n for block, n in zip(blocks, counts, strict=True)))


def test_baum_welch_is_equations_2_and_3():
    rng = np.random.default_rng(0)
    frames, posteriors = rng.normal(size=(50, 3)), rng.random((50, 4))
    zeroth, first = baum_welch(frames, posteriors)
    np.testing.assert_allclose(zeroth, sum(posteriors))
    np.testing.assert_allclose(first, sum(map(np.outer, posteriors, frames)))
    with pytest.raises(InputError, match="50 frames of features but 49"):
        baum_welch(frames, posteriors[1:])


@pytest.mark.parametrize("full", [False, True])
def test_ivectors_equal_gaussian_conditioning(full):
    gmm, t, (zeroth, first) = planted(0, 130, full=full)
    extractor, flat = Extractor(gmm.means, gmm.variances, t), t.reshape(-1, 3)
    for n, f, ivector in zip(zeroth, first, extractor.extract(zeroth, first), strict=True):
        marginal = flat @ flat.T + mean_covariance(gmm.variances, n)
        expected = flat.T @ np.linalg.solve(marginal, (f / n[:, None] - gmm.means).ravel())
        np.testing.assert_allclose(ivector, expected, atol=1e-5)
    assert not extractor.extract(0 * zeroth, 0 * first).any()
    assert extractor.extract(zeroth[:0], first[:0]).shape == (0, 3)


@pytest.mark.parametrize(("dim", "count"), [(1, 1), (2, 16), (7, 35), (100, 17)])
def test_the_kernel_equals_lapack(dim, count):
    rng = np.random.default_rng(dim)
    roots, linear = rng.normal(size=(count, dim, 2 * dim)), rng.normal(size=(count, dim, 1)) * dim
    precision = np.eye(dim) + roots @ roots.mT
    w, second, log_det = moments(np.float32(pack(precision).T), np.float32(linear[:, :, 0].T))
    mean = np.linalg.solve(precision, linear)
    np.testing.assert_allclose(w.T, mean[:, :, 0], atol=1e-4)
    np.testing.assert_allclose(unpack(second.T) - mean @ mean.mT, np.linalg.inv(precision), 0, 1e-4)
    np.testing.assert_allclose(log_det, np.linalg.slogdet(precision).logabsdet, rtol=1e-5)


@pytest.mark.parametrize("min_divergence", [False, True])
@pytest.mark.parametrize("full", [False, True])
def test_the_objective_is_the_likelihood_gain_and_never_falls(full, min_divergence):
    gmm, _, stats = planted(1, 40, full=full)
    _, history = train_extractor(gmm, [stats], IvectorSettings(5, 9, min_divergence), seed=0)
    assert np.diff(history["log_likelihood"]).min() > -1e-5
    extractor, _ = train_extractor(gmm, [stats], IvectorSettings(5, 8, min_divergence), seed=0)
    flat, gain = extractor.t.reshape(-1, 5), 0
    for n, f in zip(*stats, strict=True):
        x, within = (f / n[:, None] - gmm.means).ravel(), mean_covariance(gmm.variances, n)
        gain += multivariate_normal.logpdf(x, cov=within + flat @ flat.T)
        gain -= multivariate_normal.logpdf(x, cov=within)
    assert history["log_likelihood"][-1] == pytest.approx(gain / stats[0].sum(), rel=1e-4)


@pytest.mark.parametrize("full", [False, True])
def test_a_planted_subspace_is_recovered(full):
    gmm, t, stats = planted(2, 3000, full=full)
    extractor, _ = train_extractor(gmm, [stats], IvectorSettings(dim=3), seed=0)
    found, truth = extractor.t.reshape(-1, 3), t.reshape(-1, 3)
    assert np.degrees(subspace_angles(found, truth).max()) < 2
    np.testing.assert_allclose(found @ found.T, truth @ truth.T, atol=0.15)


def test_blocks_threads_and_torch_do_not_change_the_model(torch_device):
    gmm, _, (zeroth, first) = planted(3, 300)
    blocks = list(zip(np.split(zeroth, [0, 7, 200]), np.split(first, [0, 7, 200]), strict=True))
    whole, _ = train_extractor(gmm, [(zeroth, first)], IvectorSettings(dim=3), seed=0)
    for device in ("cpu", torch_device):
        cut, _ = train_extractor(gmm, blocks, IvectorSettings(dim=3), 0, device, threads=2)
        np.testing.assert_allclose(cut.t, whole.t, atol=1e-3)


@pytest.mark.parametrize("frames", [20, 1e5])
@pytest.mark.parametrize("utterances", [1, 12])
def test_fewer_utterances_than_dimensions_are_fitted_exactly(utterances, frames):
    gmm, _, (zeroth, first) = planted(4, utterances, frames=frames, shape=(8, 20, 30))
    extractor, history = train_extractor(gmm, [(zeroth, first)], IvectorSettings(), seed=0)
    fitted = gmm.means + np.einsum("cdr,ur->ucd", extractor.t, extractor.extract(zeroth, first))
    assert abs(fitted - first / zeroth[:, :, None]).mean() < 0.05
    assert np.diff(history["log_likelihood"]).min() > -1e-4 * history["log_likelihood"][-1]


def test_dimensions_beyond_the_supervectors_stay_zero():
    gmm, _, stats = planted(7, 200)
    ivectors = train_extractor(gmm, [stats], IvectorSettings(dim=30), seed=0)[0].extract(*stats)
    assert ivectors[:, :3].std() == pytest.approx(1, abs=0.1)
    assert abs(ivectors[:, gmm.means.size :]).max() < 1e-3


@pytest.mark.parametrize("leak", [0, 1e-30])
def test_a_component_that_never_fires_is_ignored(leak):
    gmm, t, (zeroth, first) = planted(5, 1000)
    zeroth[:, 0] *= leak
    first[:, 0] *= leak
    extractor, _ = train_extractor(gmm, [(zeroth, first)], IvectorSettings(dim=3), seed=0)
    assert not extractor.t[0].any()
    assert np.degrees(subspace_angles(extractor.t[1:].reshape(-1, 3), t[1:].reshape(-1, 3))[0]) < 3


def test_a_constant_column_and_an_offset_of_10000_change_no_ivector():
    rng = np.random.default_rng(0)
    plain = np.float32(rng.normal(size=(60, 200, 4)) + rng.normal(size=(60, 1, 4)) * [3, 2, 1, 0])
    plain[:, :, 3] = 0
    offset, results = np.float32([10_000, 0, 0, 9999.9]), []
    for utterances in (plain + offset, plain + offset - offset):  # both are rounded alike
        gmm, _ = train_gmm(utterances, GmmSettings(2, 3), seed=0)
        each = [baum_welch(frames, gmm.posteriors(frames)) for frames in utterances]
        stats = tuple(map(np.array, zip(*each, strict=True)))
        extractor, _ = train_extractor(gmm, [stats], IvectorSettings(dim=3), seed=0)
        results.append(extractor.extract(*stats))
    np.testing.assert_allclose(*results, atol=1e-3)


def test_unusable_statistics_are_refused():
    gmm, _, (zeroth, first) = planted(6, 5)
    for stats, dim, words in [
        ([], 3, "no frames"),
        ([(0 * zeroth, 0 * first)], 3, "no frames"),
        ([(zeroth, first)], 10_000, "at most 2000"),
        ([(zeroth, first[:, :, 1:])], 3, r"\(4, 5\) components"),
        ([(zeroth, first * np.nan)], 3, "NaN"),
        ([(-zeroth, first)], 3, "logarithms"),
    ]:
        with pytest.raises(InputError, match=words):
            train_extractor(gmm, stats, IvectorSettings(dim=dim), seed=0)
