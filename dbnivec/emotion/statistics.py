"""Stage 7: each system's frame posteriors, and the Baum-Welch statistics under them.

An utterance's statistics are one matrix, components x (1 + dimensions): N_c, then F_c.
"""

from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.emotion.features import MFCC
from dbnivec.emotion.gmms import ubm_path
from dbnivec.emotion.network import FrameNetwork, load_network, network_path
from dbnivec.emotion.systems import BASELINE, EXTERNAL, Exp, folds_for, ivector_systems, variant
from dbnivec.errors import InputError
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.tables import MatrixTable, TableWriter, read_matrices, read_posteriors
from dbnivec.models.gmm import Gmm, GmmStats, estimate_gmm
from dbnivec.models.ivector.extractor import Stats, baum_welch
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.kaldi_models import read_ubm, write_ubm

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


def stats_path(exp: Exp, system: str, fold: Fold, part: str) -> Path:
    return exp.folder(system, fold) / f"stats_{part}.scp"


def gaussians_path(exp: Exp, system: str, fold: Fold) -> Path:
    """The Gaussians on which a system's statistics are centred."""
    own = exp.folder(system, fold) / "final.dubm"
    return own if _reestimates(exp, system) else ubm_path(exp, fold)


def posterior_source(exp: Exp, system: str, fold: Fold) -> Path:
    if system == EXTERNAL:
        return Path(exp.options["posteriors"])
    return ubm_path(exp, fold) if system == BASELINE else network_path(exp, system, fold)


def load_posterior_model(exp: Exp, system: str, fold: Fold) -> Gmm | FrameNetwork:
    path = posterior_source(exp, system, fold)
    return read_ubm(path) if system == BASELINE else load_network(path)


def normalises(exp: Exp, system: str) -> bool:
    return exp.settings.stats.normalise and variant(system) is not None


def _reestimates(exp: Exp, system: str) -> bool:
    return system == EXTERNAL or (exp.settings.stats.reestimate and system != BASELINE)


def accumulate_stats(exp: Exp) -> Iterator[Task]:
    for system in ivector_systems(exp):
        for fold, part in exp.parts(folds_for(exp, [system])):
            stats, kept, gaussians = stats_path(exp, system, fold, part), None, None
            outputs = archive(stats)
            if exp.options["cleanup"] == "false" and variant(system):
                outputs += archive(kept := stats.with_name(f"posteriors_{part}.scp"))
            if part == "train" and _reestimates(exp, system):
                outputs.append(gaussians := gaussians_path(exp, system, fold))
            aligned = (_given if system == EXTERNAL else _computed)(exp, system, fold, part)
            yield Task(
                f"{system}/{fold.id}/stats_{part}",
                partial(_accumulate, aligned, stats, kept, gaussians),
                inputs=[exp.table(MFCC, fold, part), posterior_source(exp, system, fold)],
                outputs=outputs,
                settings={
                    "stats.normalise": normalises(exp, system),
                    "--num-posteriors": system == EXTERNAL and exp.options["num_posteriors"],
                },
            )


def _computed(exp: Exp, system: str, fold: Fold, part: str) -> Aligned:
    model, normalise = load_posterior_model(exp, system, fold), normalises(exp, system)
    for key, frames in read_matrices(exp.table(MFCC, fold, part)):
        yield key, frames, frame_posteriors(model, frames, normalise)


def _given(exp: Exp, system: str, fold: Fold, part: str) -> Aligned:
    source, feats = posterior_source(exp, system, fold), MatrixTable(exp.table(MFCC, fold, part))
    components, missing = exp.options["num_posteriors"], set(feats)
    table = read_posteriors(source, components) if components else read_matrices(source)
    for key, posteriors in table:
        if key in missing:
            missing.remove(key)
            if not (posteriors >= 0).all():
                raise InputError(f"{source}: {key}: expected posteriors, found logarithms or NaN")
            yield key, feats[key], posteriors
    if missing:
        raise InputError(f"{source}: lacks {len(missing)} utterances, such as {min(missing)}")


def _accumulate(aligned: Aligned, stats: Path, kept: Path | None, gaussians: Path | None) -> None:
    """Posteriors are bulky, so they reach the disk only if they are to be `kept`."""
    moments = None
    with ExitStack() as stack:
        writer = stack.enter_context(TableWriter(stats.with_suffix(".ark")))
        keeper = kept and stack.enter_context(TableWriter(kept.with_suffix(".ark")))
        for key, frames, posteriors in aligned:
            try:
                writer.write(key, statistics(frames, posteriors))
            except InputError as error:
                raise InputError(f"{key}: {error}") from None
            if keeper:
                keeper.write(key, posteriors)
            if gaussians:
                own = GmmStats.of(frames, posteriors)
                moments = moments + own if moments else own
    if gaussians and moments:
        write_ubm(gaussians, estimate_gmm(moments))
