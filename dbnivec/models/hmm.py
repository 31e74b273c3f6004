"""Left-to-right GMM-HMMs for forced alignment, trained from a flat start by Viterbi EM.

There are no transition probabilities: beside 39-dimensional densities they move no boundary.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dbnivec.models.gmm import Gmm, GmmStats, estimate_gmm, expect, normalise_joint
from dbnivec.settings import setting

CHUNK = 64  # frames that are scored at a time, within the cache
FRAMES_PER_GAUSS = 60  # a state gets no more Gaussians than its frames can support
OCCUPANCY_POWER = 0.25  # Gaussians are shared out by this power of the frame counts, as in Kaldi
VARIANCE_FLOOR = 0.02  # as a share of the column's variance; digital silence has none of its own


@dataclass(frozen=True)
class HmmSettings:
    num_gauss: int = setting(1500, "Gaussians in all states together, at most", least=1)
    num_iters: int = setting(20, "rounds of estimation and alignment", least=1)
    beam: float = setting(300.0, "paths this far below the best log-likelihood end", least=1)


@dataclass(frozen=True)
class Chain:
    """An utterance's states, in order. A run of under 255 optional ones may be skipped whole."""

    states: np.ndarray
    optional: np.ndarray
    silence_penalties: np.ndarray  # by frame: the log-probability lost in an optional state


@dataclass(frozen=True)
class Hmm:
    """The diagonal Gaussians of all states, stacked; state s owns rows first[s] to first[s + 1]."""

    first: np.ndarray
    weights: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    beam: float

    @classmethod
    def of(cls, states: Sequence[Gmm], beam: float) -> "Hmm":
        return cls(
            first=np.cumsum([0, *(len(gmm.weights) for gmm in states)]),
            weights=np.concatenate([gmm.weights for gmm in states]),
            means=np.concatenate([gmm.means for gmm in states]),
            variances=np.concatenate([gmm.variances for gmm in states]),
            beam=beam,
        )

    def state(self, index: int) -> Gmm:
        rows = slice(self.first[index], self.first[index + 1])
        return Gmm(self.weights[rows], self.means[rows], self.variances[rows])

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """frames x states."""
        result = np.empty((len(frames), len(self.first) - 1), np.float32)
        rows = np.hstack([frames, frames**2, np.ones((len(frames), 1))], dtype=np.float32)
        for part in (slice(start, start + CHUNK) for start in range(0, len(frames), CHUNK)):
            _, result[part] = normalise_joint(rows[part] @ self._terms_by_rank)
        return result

    def align(self, frames: np.ndarray, chain: Chain) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's position in the chain on the best path, and its log-likelihood there."""
        from dbnivec.kernels.viterbi import viterbi

        if len(frames) < (needed := max(1, int((~chain.optional).sum()))):
            raise ValueError(f"{len(frames)} frames cannot pass through {needed} states")
        frames = np.ascontiguousarray(frames, np.float32)
        graph = chain.states, chain.optional, chain.silence_penalties
        return viterbi(frames, self._terms, self.first, *graph, self.beam)

    @cached_property
    def _terms(self) -> np.ndarray:
        """Gaussians x (2D + 1): log p(x, c) is a row's product with [x, x^2, 1]."""
        linear = self.means / self.variances
        constants = (np.log(2 * np.pi * self.variances) + linear * self.means).sum(axis=1)
        constants = np.log(self.weights) - constants / 2
        terms = np.column_stack([linear, -0.5 / self.variances, constants])
        return np.pad(terms, [(0, 0), (0, -terms.shape[1] % 16)]).astype(np.float32)  # whole SIMD

    @cached_property
    def _terms_by_rank(self) -> np.ndarray:
        """ranks x (2D + 1) x states: every state's first Gaussian, its second, and so on."""
        terms = self._terms[:, : 2 * self.means.shape[1] + 1]
        rows = self.first[:-1] + np.arange(np.diff(self.first).max())[:, None]
        ranked = terms.take(rows, axis=0, mode="clip")
        ranked[rows >= self.first[1:], -1] = -1e30  # the state has no more
        return np.ascontiguousarray(ranked.mT)


def equal_alignment(count: int, positions: int) -> np.ndarray:
    """For each of `count` frames, one of the `positions`, in order and in equal shares."""
    return (2 * np.arange(count) + 1) * positions // (2 * max(count, 1))


def train_hmm(
    utterances: Sequence[np.ndarray],
    chains: Sequence[Chain],
    flat_start: Sequence[np.ndarray],
    num_states: int,
    settings: HmmSettings,
) -> tuple[Hmm, dict[str, list[float]]]:
    """An HMM and its log-likelihood per frame in each round. `flat_start` has each frame's state.

    The mixtures grow during the first three quarters of the rounds.
    """
    frames, states = np.concatenate(utterances), np.concatenate(flat_start)
    flat = estimate_gmm(GmmStats.of(frames, np.ones((len(frames), 1))))
    hmm, curve = Hmm.of([flat] * num_states, settings.beam), []
    for done in range(settings.num_iters):
        counts = np.bincount(states, minlength=num_states)
        by_state = np.split(frames[np.argsort(states, kind="stable")], np.cumsum(counts)[:-1])
        grown = min(1.0, done / (0.75 * settings.num_iters)) ** 2
        sizes = _mixture_sizes(counts, grown * settings.num_gauss)
        mixtures = [
            _reestimate(
                _split(hmm.state(state), sizes[state]), own, VARIANCE_FLOOR * flat.variances
            )
            for state, own in enumerate(by_state)
        ]
        hmm = Hmm.of(mixtures, settings.beam)
        paths = [hmm.align(*pair) for pair in zip(utterances, chains, strict=True)]
        states = np.concatenate(
            [c.states[path] for c, (path, _) in zip(chains, paths, strict=True)]
        )
        curve.append(sum(float(scores.sum()) for _, scores in paths) / len(frames))
    return hmm, {"log_likelihood": curve}


def _mixture_sizes(counts: np.ndarray, total: float) -> np.ndarray:
    shares = counts**OCCUPANCY_POWER
    return np.minimum(total * shares / shares.sum(), counts / FRAMES_PER_GAUSS).astype(int)


def _split(gmm: Gmm, size: int) -> Gmm:
    """Halve the heaviest Gaussian, a fifth of a deviation each way, until there are `size`."""
    while len(gmm.weights) < size:
        heaviest = int(gmm.weights.argmax())
        rows = np.append(np.arange(len(gmm.weights)), heaviest)
        gmm = Gmm(gmm.weights[rows], gmm.means[rows], gmm.variances[rows])
        gmm.weights[[heaviest, -1]] /= 2
        gmm.means[[heaviest, -1]] += np.outer([-0.2, 0.2], np.sqrt(gmm.variances[heaviest]))
    return gmm


def _reestimate(gmm: Gmm, frames: np.ndarray, floor: np.ndarray) -> Gmm:
    """One EM step on the state's own frames. A state that has too few stays as it is."""
    if len(frames) < FRAMES_PER_GAUSS // 4:
        return gmm
    gmm = estimate_gmm(expect(gmm, [frames])[0], gmm)
    return replace(gmm, variances=np.maximum(gmm.variances, floor))
