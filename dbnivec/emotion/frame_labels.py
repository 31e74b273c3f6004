"""Stage 4: the DBN's two kinds of frame label (Xia and Liu, section 3).

A fold keeps one archive of UBM posteriors; its top-N and smoothed forms are derived on reading.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from dbnivec.emotion.features import MFCC
from dbnivec.emotion.gmms import emotion_gmm_paths, ubm_path
from dbnivec.emotion.systems import Exp, Variant, dbn_systems, folds_for
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.tables import read_matrices
from dbnivec.pipeline.archives import write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.pipeline.kaldi_models import read_ubm


def top_n(posteriors: np.ndarray, n: int) -> np.ndarray:
    """Each frame's n largest posteriors, and zero for the rest. They are not renormalised."""
    kept = posteriors.copy()
    np.put_along_axis(kept, np.argsort(posteriors, axis=1)[:, :-n], 0, axis=1)
    return kept


def smooth(values: np.ndarray, k: int) -> np.ndarray:
    """Eqs. 10 and 11: the mean over frames t - k to t + k, as far as the utterance has them."""
    sums = np.zeros((len(values) + 1, values.shape[1]))
    np.cumsum(values, axis=0, dtype=np.float64, out=sums[1:])
    t = np.arange(len(values))
    first, beyond = np.maximum(t - k, 0), np.minimum(t + k + 1, len(values))
    return ((sums[beyond] - sums[first]) / (beyond - first)[:, None]).astype(np.float32)


def targets(posteriors: np.ndarray, variant: Variant) -> np.ndarray:
    """What a variant's sigmoid head learns, from one utterance's UBM posteriors."""
    posteriors = smooth(posteriors, variant.smooth) if variant.smooth else posteriors
    return top_n(posteriors, variant.top) if variant.top else posteriors


def posteriors_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder("frame_labels", fold) / "posteriors.scp"


def emotions_path(exp: Exp, fold: Fold, k: int) -> Path:
    return exp.folder("frame_labels", fold) / f"emotions_smooth{k}.scp"


def score_frames(exp: Exp) -> Iterator[Task]:
    for fold in folds_for(exp, dbn_systems(exp)):
        feats = exp.table(MFCC, fold, "train")
        yield Task(
            f"frame_labels/{fold.id}/posteriors",
            partial(_write_posteriors, exp, fold),
            inputs=[feats, ubm_path(exp, fold)],
            outputs=archive(posteriors_path(exp, fold)),
            settings={},
        )
        yield Task(
            f"frame_labels/{fold.id}/likelihoods",
            partial(_write_likelihoods, exp, fold),
            inputs=[feats, *emotion_gmm_paths(exp, fold).values()],
            outputs=archive(_likelihoods_path(exp, fold)),
            settings={},
        )


def predict_emotions(exp: Exp) -> Iterator[Task]:
    variants = dbn_systems(exp)
    for k in sorted({each.smooth for each in variants.values()}):
        for fold in folds_for(exp, [name for name in variants if variants[name].smooth == k]):
            yield Task(
                f"frame_labels/{fold.id}/emotions{k}",
                partial(_write_emotions, exp, fold, k),
                inputs=[_likelihoods_path(exp, fold), *emotion_gmm_paths(exp, fold).values()],
                outputs=archive(emotions_path(exp, fold, k)),
                settings={},
            )


def _likelihoods_path(exp: Exp, fold: Fold) -> Path:
    return exp.folder("frame_labels", fold) / "log_likelihoods.scp"


def _write_posteriors(exp: Exp, fold: Fold) -> None:
    ubm, feats = read_ubm(ubm_path(exp, fold)), read_matrices(exp.table(MFCC, fold, "train"))
    write_table(posteriors_path(exp, fold), ((key, ubm.posteriors(x)) for key, x in feats))


def _write_likelihoods(exp: Exp, fold: Fold) -> None:
    """frames x emotions: LLK(x_t | GMM j)."""
    gmms = [read_ubm(path) for path in emotion_gmm_paths(exp, fold).values()]
    scored = (
        (key, np.column_stack([gmm.log_likelihoods(x) for gmm in gmms]))
        for key, x in read_matrices(exp.table(MFCC, fold, "train"))
    )
    write_table(_likelihoods_path(exp, fold), scored)


def _write_emotions(exp: Exp, fold: Fold, k: int) -> None:
    """pred(x_t): the class whose smoothed log-likelihood is largest."""
    numbers = np.array(list(emotion_gmm_paths(exp, fold)), np.int32)
    scores = read_matrices(_likelihoods_path(exp, fold))
    predicted = ((key, numbers[smooth(llk, k).argmax(axis=1)]) for key, llk in scores)
    write_table(emotions_path(exp, fold, k), predicted)
