"""Our UBMs and i-vector extractors, to and from Kaldi's final.dubm, final.ubm and final.ie.

A `str` may be any of Kaldi's extended filenames, such as a pipe. A `Path` is a plain file.
"""

from pathlib import Path

import numpy as np

from dbnivec.kaldi import models
from dbnivec.models.gmm import Gmm
from dbnivec.models.ivector.extractor import Extractor
from dbnivec.models.ivector.weighted import WeightedExtractor

# Kaldi has no m in M = m + Tw: it keeps m / offset as column 0 of T, and gives w_0 that offset as
# its prior mean. We choose the offset so that the column's entries are at most this many standard
# deviations, too little for w_0 to explain anything; the other values of w are then the paper's.
MEAN_COLUMN_SIZE = 1e-5


def read_ubm(name: str | Path) -> Gmm:
    gmm = models.read_gmm(name)
    variances = _inverse(gmm.precisions)
    weights = np.maximum(gmm.weights, np.finfo(np.float32).tiny)  # Kaldi allows a weight of 0
    return Gmm(weights, _times(variances, gmm.linear), variances)


def write_ubm(name: str | Path, gmm: Gmm, binary: bool = True) -> None:
    precisions = _inverse(gmm.variances)
    kaldi_gmm = models.KaldiGmm(gmm.weights, _times(precisions, gmm.means), precisions)
    models.write_gmm(name, kaldi_gmm, binary)


def read_extractor(name: str | Path) -> Extractor:
    """One that Kaldi trained gives Kaldi's i-vectors. One of ours gives them without w_0."""
    model = models.read_extractor(name)
    t, precisions, slopes = model.projections, model.precisions, model.weight_projections
    means = model.prior_offset * t[:, :, 0]
    if slopes.size:
        logits = model.prior_offset * slopes[:, 0]
        return WeightedExtractor(means, _inverse(precisions), t, logits, slopes)
    if t.shape[2] > 1 and _in_deviations(t[:, :, 0], precisions) < 2 * MEAN_COLUMN_SIZE:
        t = np.ascontiguousarray(t[:, :, 1:])
    diagonals = precisions.diagonal(0, 1, 2)
    is_diagonal = np.count_nonzero(precisions) == diagonals.size
    return Extractor(means, _inverse(diagonals if is_diagonal else precisions), t)


def write_extractor(name: str | Path, extractor: Extractor, binary: bool = True) -> None:
    """Kaldi's i-vector from this file is ours with one more, leading, value."""
    means, precisions = extractor.means.astype(np.float64), _inverse(extractor.variances)
    if precisions.ndim == 2:
        precisions = precisions[:, :, None] * np.eye(precisions.shape[1])
    offset = max(1.0, _in_deviations(means, precisions)) / MEAN_COLUMN_SIZE
    slopes = np.empty((0, 0))
    if isinstance(extractor, WeightedExtractor):
        slopes = np.column_stack([extractor.logits / offset, extractor.slopes])
    t = np.concatenate([means[:, :, None] / offset, extractor.t], axis=2)
    models.write_extractor(name, models.KaldiExtractor(t, precisions, offset, slopes), binary)


def _inverse(matrices: np.ndarray) -> np.ndarray:
    """Variances from precisions or the reverse, diagonal (C x D) or full (C x D x D)."""
    matrices = matrices.astype(np.float64)
    return 1 / matrices if matrices.ndim == 2 else np.linalg.inv(matrices)


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each component's matrix, diagonal or full, times its vector."""
    return matrices * vectors if matrices.ndim == 2 else np.einsum("cij,cj->ci", matrices, vectors)


def _in_deviations(vectors: np.ndarray, precisions: np.ndarray) -> float:
    """The largest entry of C x D `vectors`, in units of its standard deviation."""
    return float(np.abs(vectors * np.sqrt(precisions.diagonal(0, 1, 2))).max())
