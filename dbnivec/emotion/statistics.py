"""Frame posteriors, and the Baum-Welch statistics under them.

An utterance's statistics are one matrix, components x (1 + dimensions): N_c, then F_c.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from dbnivec.emotion.network import FrameNetwork
from dbnivec.errors import InputError
from dbnivec.models.gmm import Gmm, GmmStats, estimate_gmm
from dbnivec.models.ivector.extractor import Stats, baum_welch
from dbnivec.pipeline.archives import read_sidecar, table_writer, write_sidecar

Aligned = Iterator[tuple[str, np.ndarray, np.ndarray]]  # id, frames, posteriors


def frame_posteriors(model: Gmm | FrameNetwork, frames: np.ndarray, normalise: bool) -> np.ndarray:
    posteriors = model.posteriors(frames)
    return posteriors / (posteriors.sum(axis=1, keepdims=True) + 1e-20) if normalise else posteriors


def statistics(frames: np.ndarray, posteriors: np.ndarray) -> np.ndarray:
    """Eqs. 2 and 3, side by side."""
    return np.column_stack(baum_welch(frames, posteriors)).astype(np.float32)


def unpack(stacked: np.ndarray) -> Stats:
    """N and F, from utterances x components x (1 + dimensions)."""
    return stacked[:, :, 0], stacked[:, :, 1:]


def write_statistics(
    aligned: Aligned, scp: Path, reestimate: bool, keep: Path | None = None
) -> None:
    """With `reestimate`, the sidecar gets Gaussians that are fitted to these posteriors.

    Posteriors are bulky, so they reach the disk only if there is a table to `keep` them in.
    """
    moments = None
    with ExitStack() as stack:
        writer = stack.enter_context(table_writer(scp))
        posterior_writer = stack.enter_context(table_writer(keep)) if keep else None
        for key, frames, posteriors in aligned:
            try:
                writer.write(key, statistics(frames, posteriors))
            except InputError as error:
                raise InputError(f"{key}: {error}") from None
            if posterior_writer:
                posterior_writer.write(key, posteriors)
            if reestimate:
                own = GmmStats.of(frames, posteriors)
                moments = moments + own if moments else own
    gaussians = None
    if moments:
        gmm = estimate_gmm(moments)
        gaussians = [gmm.weights.tolist(), gmm.means.tolist(), gmm.variances.tolist()]
    write_sidecar(scp, gaussians=gaussians)


def reestimated_gaussians(scp: Path) -> Gmm | None:
    parts = read_sidecar(scp).get("gaussians")
    return Gmm(*map(np.array, parts)) if parts else None
