"""Gaussian mixtures: the UBM and the emotion GMMs, trained by EM over a stream of frames."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.passes import rereadable
from dbnivec.settings import setting
from dbnivec.threads import map_ahead

CHUNK = 1024  # frames at a time: they stay in cache
LEAST_LOG_POSTERIOR = -40.0  # smaller posteriors would yield denormals, which are slow
LEAST_COUNT = 3.0  # a component with fewer frames keeps its mean and variance
VARIANCE_FLOOR = 1e-3  # as a share of the column's variance over all frames
START_FRAMES, START_FRAMES_PER_GAUSS = 20_000, 50  # the size of the sample that starts EM off
START_TRIALS, START_ITERS = 5, 20


@dataclass(frozen=True)
class GmmSettings:
    num_gauss: int = setting(16, "mixture components", least=1)
    num_iters: int = setting(20, "EM iterations over all frames", least=1)


@dataclass(frozen=True)
class Gmm:
    """weights: C; means: C x D; variances: C x D, or C x D x D for Kaldi's full covariances."""

    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """frames x components: P(c | x)."""
        return np.concatenate([normalise_joint(chunk)[0].T for chunk in self._log_joints(frames)])

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """log p(x) of each frame."""
        return np.concatenate([normalise_joint(chunk)[1] for chunk in self._log_joints(frames)])

    @cached_property
    def centre(self) -> np.ndarray:
        """Frames are shifted by this first, so float32 serves for a column near 10,000 too."""
        return np.average(self.means, axis=0, weights=self.weights).astype(np.float32)

    @cached_property
    def terms(self) -> np.ndarray:
        """Row c times (1, x, x^2) is log p(x, c), for x less the centre; x x' if full."""
        means = self.means.astype(np.float64) - self.centre
        if self.variances.ndim == 2:
            precisions = 1 / self.variances
            linear, log_det = precisions * means, np.log(self.variances).sum(axis=1)
        else:
            precisions = np.linalg.inv(self.variances)
            linear = np.einsum("cij,cj->ci", precisions, means)
            log_det = np.linalg.slogdet(self.variances).logabsdet
        constant = means.shape[1] * np.log(2 * np.pi) + log_det + (linear * means).sum(axis=1)
        terms = np.log(self.weights) - constant / 2, linear, -precisions / 2
        return np.hstack([term.reshape(len(means), -1) for term in terms], dtype=np.float32)

    def _log_joints(self, frames: np.ndarray) -> Iterator[np.ndarray]:
        """log p(x, c), components x frames, a chunk of frames at a time."""
        dim = len(self.centre)
        _check_columns(frames, dim)
        constant, linear = self.terms[:, :1], self.terms[:, 1 : 1 + dim]
        for start in range(0, max(1, len(frames)), CHUNK):
            x = (frames[start : start + CHUNK] - self.centre).astype(np.float32, copy=False)
            squares = x * x if self.variances.ndim == 2 else _outer_products(x)
            yield linear @ x.T + self.terms[:, 1 + dim :] @ squares.T + constant


def _check_columns(frames: np.ndarray, dim: int) -> None:
    if frames.shape[1] != dim:
        raise InputError(
            f"features with {frames.shape[1]} columns do not fit a GMM with {dim}; "
            "use one kind of features throughout"
        )


def _outer_products(x: np.ndarray) -> np.ndarray:
    return (x[:, :, None] * x[:, None, :]).reshape(len(x), x.shape[1] ** 2)


def normalise_joint(log_joint: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """P(c | x) and log p(x) from log p(x, c), components x frames, which is overwritten."""
    peak = log_joint.max(axis=0)
    log_joint -= peak
    joint = np.exp(np.maximum(log_joint, LEAST_LOG_POSTERIOR, out=log_joint), out=log_joint)
    total = joint.sum(axis=0)
    joint /= total
    return joint, peak + np.log(total)


@dataclass(frozen=True)
class GmmStats:
    """Sums of posteriors (C), and of x and x^2 weighted by them (C x D). They add."""

    zeroth: np.ndarray
    first: np.ndarray
    second: np.ndarray

    @classmethod
    def of(cls, frames: np.ndarray, posteriors: np.ndarray) -> "GmmStats":
        """The statistics under any posteriors (frames x components), such as a network's."""
        x, weights = frames.astype(np.float64), posteriors.T.astype(np.float64)
        return cls(weights.sum(axis=1), weights @ x, weights @ x**2)

    def __add__(self, other: "GmmStats") -> "GmmStats":
        return GmmStats(
            self.zeroth + other.zeroth, self.first + other.first, self.second + other.second
        )


def estimate_gmm(stats: GmmStats, previous: Gmm | None = None) -> Gmm:
    """The M-step. Components with few frames stay as in `previous`, or take the global Gaussian."""
    total = stats.zeroth.sum()
    if not total > 0:
        raise InputError("all posteriors are zero, so no Gaussian can be estimated; check them")
    mean = stats.first.sum(axis=0) / total
    variance = _unless_constant(stats.second.sum(axis=0) / total - mean**2, mean)
    counts = np.maximum(stats.zeroth, 1e-10 * total)[:, None]
    means = stats.first / counts
    variances = np.maximum(stats.second / counts - means**2, VARIANCE_FLOOR * variance)
    occupied = counts >= LEAST_COUNT
    return Gmm(
        weights=counts[:, 0] / counts.sum(),
        means=np.where(occupied, means, previous.means if previous else mean),
        variances=np.where(occupied, variances, previous.variances if previous else variance),
    )


def _unless_constant(variance: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The columns' variances, but 1 where float32 frames could not tell them from zero."""
    return np.where(variance > (4 * np.finfo(np.float32).eps * mean) ** 2, variance, 1.0)


def expect(gmm: Gmm, blocks: Iterable[np.ndarray], threads: int = 1) -> tuple[GmmStats, float]:
    """The E-step of a diagonal GMM: its statistics, and the log-likelihood per frame."""
    from dbnivec.kernels.gmm import accumulate

    def one(block: np.ndarray) -> tuple[np.ndarray, float]:
        _check_columns(block, len(gmm.centre))
        frames = np.ascontiguousarray(block, np.float32)
        return accumulate(frames, gmm.centre, gmm.terms, LEAST_LOG_POSTERIOR)

    sums, log_likelihood = np.zeros(gmm.terms.shape), 0.0
    for more_sums, more in map_ahead(one, blocks, threads):
        sums, log_likelihood = sums + more_sums, log_likelihood + more
    zeroth, (first, second) = sums[:, 0], np.hsplit(sums[:, 1:], 2)
    shift = zeroth[:, None] * gmm.centre  # undo the centring, in float64
    stats = GmmStats(zeroth, first + shift, second + (2 * first + shift) * gmm.centre)
    return stats, float(log_likelihood / zeroth.sum())


def train_gmm(
    blocks: Iterable[np.ndarray], settings: GmmSettings, seed: int, threads: int = 1
) -> tuple[Gmm, dict[str, list[float]]]:
    """A diagonal GMM, and the log-likelihood per frame as each iteration began."""
    blocks = rereadable(blocks)
    gmm = _initial_gmm(blocks, settings.num_gauss, np.random.default_rng(seed))
    curve = []
    for _ in range(settings.num_iters):
        stats, log_likelihood = expect(gmm, blocks, threads)
        gmm = estimate_gmm(stats, gmm)
        curve.append(log_likelihood)
    return gmm, {"log_likelihood": curve}


def _initial_gmm(blocks: Iterable[np.ndarray], num_gauss: int, rng: np.random.Generator) -> Gmm:
    """Broad Gaussians at frames that k-means++ picks, refined by EM on a sample of the frames."""
    sample = _reservoir_sample(blocks, max(START_FRAMES, START_FRAMES_PER_GAUSS * num_gauss), rng)
    if len(sample) < LEAST_COUNT * num_gauss:
        raise InputError(
            f"{len(sample)} frames are too few for {num_gauss} Gaussians, which need "
            f"{LEAST_COUNT * num_gauss:.0f}; add data or lower num_gauss"
        )
    mean = sample.mean(axis=0, dtype=np.float64)
    variance = _unless_constant(sample.var(axis=0, dtype=np.float64), mean)
    standardised = ((sample - mean) / np.sqrt(variance)).astype(np.float32)
    chosen = _kmeans_plus_plus(standardised, num_gauss, rng)
    gmm = Gmm(np.full(num_gauss, 1 / num_gauss), sample[chosen], np.tile(variance, (num_gauss, 1)))
    for _ in range(START_ITERS):
        gmm = estimate_gmm(expect(gmm, [sample])[0], gmm)
    return gmm


def _reservoir_sample(
    blocks: Iterable[np.ndarray], size: int, rng: np.random.Generator
) -> np.ndarray:
    """The `size` frames with the least random keys, however the frames are cut into blocks."""
    kept: list[np.ndarray] = []
    keys, limit = np.zeros(0), 1.0
    for block in blocks:
        _check_columns(block, (kept[0] if kept else block).shape[1])
        if not np.isfinite(block).all():
            raise InputError("the features hold NaN or infinity; compute them again")
        drawn = rng.random(len(block))
        kept.append(block[drawn < limit])
        keys = np.append(keys, drawn[drawn < limit])
        if len(keys) > 2 * size:
            best = np.argsort(keys)[:size]
            kept, keys = [np.concatenate(kept)[best]], keys[best]
            limit = keys[-1]
    return np.concatenate(kept)[np.argsort(keys)[:size]] if kept else np.zeros((0, 0))


def _kmeans_plus_plus(points: np.ndarray, count: int, rng: np.random.Generator) -> list[int]:
    """Greedy k-means++: draw a few rows by squared distance from those chosen; take the best."""
    norms = (points**2).sum(axis=1)
    chosen: list[int] = []
    distances = np.full(len(points), 4 * norms.max() + 1)  # further than any two rows lie apart
    while len(chosen) < count:
        chances = distances / distances.sum(dtype=np.float64)
        rows = rng.choice(len(points), START_TRIALS, p=chances)
        trials = (norms + norms[rows, None] - 2 * points[rows] @ points.T).clip(1e-12, distances)
        best = trials.sum(axis=1).argmin()
        chosen.append(rows[best])
        distances = trials[best]
    return chosen
