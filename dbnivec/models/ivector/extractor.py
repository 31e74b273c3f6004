"""The total-variability model M = m + Tw (Xia and Liu, eqs. 1 to 4).

Shapes: U utterances, C components, D feature dimensions, R i-vector dimensions. Statistics and T
are whitened by each component's covariance here, which takes it out of `subspace`'s formulas.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbnivec.errors import InputError
from dbnivec.models.device import select, to_numpy
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.subspace import Subspace, expect, maximise, unpack
from dbnivec.models.passes import rereadable
from dbnivec.settings import setting

Stats = tuple[np.ndarray, np.ndarray]  # zeroth order: U x C; first order: U x C x D

MAX_DIM = 2000  # memory grows with its square; speaker recognition uses up to 800
BATCH = 128, 512  # utterances at a time: within these limits, as many as there are components


@dataclass(frozen=True)
class IvectorSettings:
    dim: int = setting(100, "i-vector dimensions", least=1)
    num_iters: int = setting(10, "EM iterations for T", least=1)
    min_divergence: bool = setting(True, "refit the prior after each iteration; converges sooner")

    def __post_init__(self) -> None:
        if self.dim > MAX_DIM:
            raise InputError(f"the i-vector dim must be at most {MAX_DIM}, not {self.dim}")


def baum_welch(frames: np.ndarray, posteriors: np.ndarray) -> Stats:
    """Eqs. 2 and 3: N_c = sum_t P(c | x_t), of size C, and F_c = sum_t P(c | x_t) x_t, C x D."""
    if len(frames) != len(posteriors):
        raise InputError(
            f"{len(frames)} frames of features but {len(posteriors)} of posteriors; "
            "compute both from the same audio with the same frame settings"
        )
    weights = posteriors.T.astype(np.float64)
    return weights @ np.ones(len(frames)), weights @ frames.astype(np.float64)


def centralise(zeroth: np.ndarray, first: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Eq. 4: sum_t P(c | x_t) (x_t - m_c) = F_c - N_c m_c."""
    if first.shape[1:] != means.shape:
        raise InputError(
            f"the statistics have {first.shape[1:]} components and feature columns, but the model "
            f"has {means.shape}; use the posteriors and features that it was trained with"
        )
    return first - zeroth[:, :, None].astype(np.float64) * means


@dataclass(frozen=True)
class Extractor:
    """Eq. 1. means: m, C x D; variances: C x D, or C x D x D if full; t: T, C x D x R."""

    means: np.ndarray
    variances: np.ndarray
    t: np.ndarray

    @property
    def dim(self) -> int:
        return self.t.shape[2]

    def extract(self, zeroth: np.ndarray, first: np.ndarray) -> np.ndarray:
        """U x R: the posterior mean of w, from uncentred statistics."""
        ivectors = [np.zeros((0, self.dim))]
        for counts, offsets in _batches([(zeroth, first)], self.means, self._whitener, BATCH[0]):
            precision, linear = self._subspace.posterior(counts, offsets)
            for packed, column in zip(precision.T, linear.T, strict=True):
                ivectors.append(np.linalg.solve(unpack(packed), column))
        return np.vstack(ivectors).astype(np.float32)

    @cached_property
    def _whitener(self) -> np.ndarray:
        return _roots(self.variances)[1]

    @cached_property
    def _subspace(self) -> Subspace:
        return Subspace(_times(self._whitener, self.t))


def train_extractor(
    gmm: Gmm,
    stats: Iterable[Stats],
    settings: IvectorSettings,
    seed: int,
    device: str = "cpu",
    threads: int = 1,
) -> tuple[Extractor, dict[str, list[float]]]:
    """T by EM, and its gain over the GMM in log-likelihood per frame as each iteration began."""
    on, stats = select(device), rereadable(stats)
    if on.name == "cuda":  # two threads would both load torch's linear algebra, which fails
        threads = 1
    # Generous counts of the bytes in T, its sums and the R x R matrices, with their copies.
    size, square = gmm.means.size, settings.dim**2
    model_bytes = 48 * size * settings.dim + 8 * (threads + 2) * len(gmm.means) * square
    batch = on.batch_size(_batch(gmm.means), (threads + 1) * (4 * size + 32 * square), model_bytes)
    root, whitener = _roots(gmm.variances)
    noise = np.random.default_rng(seed).standard_normal((*gmm.means.shape, settings.dim))
    t = on.put(noise / np.sqrt(settings.dim))  # moves each mean by about one standard deviation
    curve = []
    for _ in range(settings.num_iters):
        batches = _batches(stats, gmm.means, whitener, batch)
        sums = expect(Subspace(t), ((on.put(n), on.put(f)) for n, f in batches), threads)
        t = maximise(sums, settings.min_divergence)
        curve.append(float(sums.log_likelihood / sums.counts.sum()))
    extractor = Extractor(gmm.means, gmm.variances, _times(root, to_numpy(t)))
    return extractor, {"log_likelihood": curve}


def _batch(means: np.ndarray) -> int:
    """Each batch reads and writes a matrix for every component, so a large model wants more."""
    return int(np.clip(len(means), *BATCH))


def _batches(
    stats: Iterable[Stats], means: np.ndarray, whitener: np.ndarray, size: int
) -> Iterator[Stats]:
    """Counts (C x U) and centred, whitened supervectors (CD x U), `size` utterances at a time."""
    for zeroth, first in stats:
        for start in range(0, len(zeroth), size):
            counts = zeroth[start : start + size].astype(np.float64)
            centred = centralise(counts, first[start : start + size], means)
            if not (np.isfinite(centred).all() and counts.min() >= 0):
                raise InputError(
                    "the statistics hold NaN, infinity or negative counts; "
                    "check the features, and give posteriors, not their logarithms"
                )
            yield counts.T, _times(whitener, centred.transpose(1, 2, 0)).reshape(-1, len(counts))


def _roots(variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each L_c, where L_c L_c' is the covariance, and its inverse; diagonal if `variances` is."""
    if variances.ndim == 2:
        root = np.sqrt(variances, dtype=np.float64)
        return root, 1 / root
    root = np.linalg.cholesky(variances.astype(np.float64))
    return root, np.linalg.inv(root)


def _times(matrices: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Each component's matrix, diagonal or full, times its columns (C x D x any)."""
    return matrices[:, :, None] * columns if matrices.ndim == 2 else matrices @ columns
