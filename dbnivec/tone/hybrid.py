"""The aligner's network, which scores the HMM's states in place of its Gaussians."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dbnivec.features.mfcc import MfccSettings
from dbnivec.models.convnets.frame_net import IGNORED, FrameNet, FrameNetSettings, train_frame_net
from dbnivec.tone.perturbation import Perturber

SEQUENCES, FRAMES = 16, 192  # in a batch, and in each of those
UTTERANCES = 200  # are perturbed, cut up and shuffled together
KEPT_SILENCE = 30  # frames on each side of the speech
TEMPOS = (0.55, 1.2)  # a word said alone is slow
PRIOR_WEIGHT = 0.7


@dataclass(frozen=True)
class Hybrid:
    net: FrameNet  # stored as float16, at half the size
    deviations: np.ndarray  # of the normalised cepstra
    log_priors: np.ndarray  # of the states, times PRIOR_WEIGHT

    def log_likelihoods(self, frames: np.ndarray) -> np.ndarray:
        """frames x states, less a constant in each frame. Derivatives in `frames` are not used."""
        inputs = frames[:, : len(self.deviations)] / self.deviations
        return np.log(self._float32_net.posteriors(inputs)) - self.log_priors

    @cached_property
    def _float32_net(self) -> FrameNet:
        return self.net.astype(np.float32)


def train_hybrid(
    mfccs: Sequence[np.ndarray],
    states: Sequence[np.ndarray],
    silent: np.ndarray,
    centred: Callable[[np.ndarray], np.ndarray],
    framing: MfccSettings,
    settings: FrameNetSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[Hybrid, list[float]]:
    """The network and each epoch's loss. `states` has each frame's, or IGNORED.

    `silent` says which states are silence, and `centred` normalises an utterance's cepstra.
    """
    rng = np.random.default_rng(seed)
    perturb = Perturber(framing, rng)
    kept = [_near_speech((each != IGNORED) & ~silent[each]) for each in states]
    deviations = np.concatenate([centred(x)[own] for x, own in zip(mfccs, kept, strict=True)]).std(
        0
    )

    def example(number: int) -> tuple[np.ndarray, np.ndarray]:
        frames, tempo = kept[number], rng.uniform(*TEMPOS) if rng.random() < 0.4 else 1
        frames = frames[np.arange(0, len(frames) - 0.5, tempo).astype(int)]
        inputs = centred(perturb(mfccs[number]))[frames] / deviations
        # An utterance's mean and level are rough estimates, the more so if it is short.
        inputs += rng.normal(0, rng.choice([0.15, 0.15, 0.4]), len(deviations)).astype(np.float32)
        return inputs, states[number][frames]

    def epoch() -> Iterator[tuple[float, tuple[np.ndarray, np.ndarray]]]:
        groups = np.array_split(rng.permutation(len(mfccs)), 1 + len(mfccs) // UTTERANCES)
        for done, group in enumerate(groups):
            inputs, classes = map(np.concatenate, zip(*map(example, group), strict=True))
            starts = rng.permutation(np.arange(0, len(inputs), FRAMES))
            batches = np.array_split(starts, 1 + len(starts) // SEQUENCES)
            for number, batch in enumerate(batches):
                rows = (batch[:, None] + np.arange(FRAMES)) % len(inputs)
                yield (done + number / len(batches)) / len(groups), (inputs[rows], classes[rows])

    net, losses = train_frame_net(epoch, len(deviations), len(silent), settings, seed, device)
    seen = np.concatenate([each[own] for each, own in zip(states, kept, strict=True)])
    counts = 1 + np.bincount(seen[seen != IGNORED], minlength=len(silent))
    log_priors = (PRIOR_WEIGHT * np.log(counts / counts.sum())).astype(np.float32)
    return Hybrid(net.astype(np.float16), deviations, log_priors), losses


def _near_speech(speech: np.ndarray) -> np.ndarray:
    """The numbers of those frames."""
    near = np.convolve(speech, np.ones(2 * KEPT_SILENCE + 1))[KEPT_SILENCE:-KEPT_SILENCE]
    return np.flatnonzero(near)
