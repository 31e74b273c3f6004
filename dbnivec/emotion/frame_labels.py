"""The variations of the DBN's frame labels (Xia and Liu, section 3)."""

import numpy as np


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


def targets(posteriors: np.ndarray, n: int, k: int) -> np.ndarray:
    """What the sigmoid head learns, from one utterance's posteriors. 0 varies nothing."""
    posteriors = smooth(posteriors, k) if k else posteriors
    return top_n(posteriors, n) if n else posteriors
