"""The 19 articulatory features of a syllable: the mean posteriors of two cascaded MLPs.

The paper defers their definition to one that we do not have, so this is a reconstruction. The
networks learn from the alignment which category of initial or final each frame belongs to, and
estimate that from audio alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dbnivec.models.dbn.network import Dbn, Examples, FinetuneSettings, finetune
from dbnivec.models.layers import random_stack
from dbnivec.settings import setting
from dbnivec.tone.search import UNITS
from dbnivec.tone.text.pinyin import FINAL_CATEGORIES, INITIAL_CATEGORIES

CATEGORIES = INITIAL_CATEGORIES + FINAL_CATEGORIES
_CATEGORY = {unit: number for number, units in enumerate(CATEGORIES) for unit in units.split()}
CATEGORY_OF_UNIT = np.array([_CATEGORY.get(unit, -1) for unit in UNITS])

FIRST_CONTEXT = tuple(range(-6, 7, 3))  # frame offsets; the derivatives cover those between
SECOND_CONTEXT = tuple(range(-15, 16, 3))
TRAINING = FinetuneSettings("adam", learning_rate=1e-3, epochs=3, batch_size=256)
BLOCK = 8192  # frames that are spliced at a time
LEAST_BATCHES = 16  # in an epoch
STRIDE = 2  # neighbouring frames are so alike that training takes every second one


@dataclass(frozen=True)
class ArticulationSettings:
    max_frames: int = setting(1_500_000, "train on about this many frames, at most", least=1)
    first_hidden: tuple[int, ...] = setting((384, 256), "the cepstral MLP's layers", least=1)
    second_hidden: tuple[int, ...] = setting((128,), "the posterior MLP's layers", least=1)
    training: FinetuneSettings = TRAINING


@dataclass(frozen=True)
class Articulation:
    """What half0.mlps and half1.mlps hold."""

    deviations: np.ndarray  # of the cepstra, which come without their mean
    first: Dbn
    second: Dbn
    first_context: tuple[int, ...]  # the frames that each MLP sees, as offsets
    second_context: tuple[int, ...]

    def features(self, frames: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """syllables x 19, from normalised cepstra with their derivatives."""
        spoken = np.concatenate([np.arange(*span) for span in spans])
        lower = _first_posteriors(self.first, self.first_context, frames / self.deviations, spoken)
        posteriors = _posteriors(self.second, self.second_context, lower, spoken)
        lengths = spans[:, 1] - spans[:, 0]
        sums = np.add.reduceat(posteriors, np.cumsum(lengths) - lengths)
        return (sums / lengths[:, None]).astype(np.float32)


def _splice(frames: np.ndarray, centres: np.ndarray, offsets: tuple[int, ...]) -> np.ndarray:
    """centres x (offsets . dims): the frames around each centre, side by side."""
    around = frames.take(centres[:, None] + offsets, axis=0, mode="clip")
    return around.reshape(len(centres), len(offsets) * frames.shape[1])


def _posteriors(
    network: Dbn, context: tuple[int, ...], frames: np.ndarray, centres: np.ndarray
) -> np.ndarray:
    """centres x 19."""
    blocks = np.split(centres, range(BLOCK, len(centres), BLOCK))
    return np.vstack([network.class_probabilities(_splice(frames, x, context)) for x in blocks])


def _first_posteriors(
    first: Dbn, context: tuple[int, ...], frames: np.ndarray, spoken: np.ndarray
) -> np.ndarray:
    """frames x 19: the first network's posteriors, and zeros between syllables."""
    posteriors = np.zeros((len(frames), len(CATEGORIES)), np.float32)
    posteriors[spoken] = _posteriors(first, context, frames, spoken)
    return posteriors


def with_enough_batches(count: int, settings: FinetuneSettings) -> FinetuneSettings:
    """With smaller batches if `count` examples would give too few steps to learn anything."""
    return replace(settings, batch_size=min(settings.batch_size, 1 + count // LEAST_BATCHES))


def train_articulation(
    utterances: Sequence[np.ndarray],
    units: Sequence[np.ndarray],
    settings: ArticulationSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[Articulation, dict[str, Any]]:
    """Both networks, one after the other, and their training curves."""
    frames = np.concatenate(utterances)
    deviations = frames.std(axis=0, dtype=np.float64).astype(np.float32) + np.float32(1e-3)
    frames /= deviations
    categories = CATEGORY_OF_UNIT[np.concatenate(units)]
    spoken = np.flatnonzero(categories >= 0)

    def train(inputs: np.ndarray, classes: np.ndarray, hidden: tuple[int, ...]) -> tuple[Dbn, Any]:
        stack = random_stack(inputs.shape[1], hidden, "relu", seed)
        training = with_enough_batches(len(inputs), settings.training)
        return finetune(stack, [Examples(inputs, classes)], len(CATEGORIES), training, seed, device)

    rows = spoken[::STRIDE]
    first, first_curve = train(
        _splice(frames, rows, FIRST_CONTEXT), categories[rows], settings.first_hidden
    )
    lower, rows = _first_posteriors(first, FIRST_CONTEXT, frames, spoken), spoken[1::STRIDE]
    second, second_curve = train(
        _splice(lower, rows, SECOND_CONTEXT), categories[rows], settings.second_hidden
    )
    history = {"first_loss": first_curve["loss"], "second_loss": second_curve["loss"]}
    return Articulation(deviations, first, second, FIRST_CONTEXT, SECOND_CONTEXT), history
