"""The system `best`, from arrays to tones: its settings, its training examples and its model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from dbnivec.models.syllable_net import SyllableNet
from dbnivec.models.syllable_training import (
    Batch,
    NetworkSettings,
    pack,
    random_net,
    train_syllable_net,
)
from dbnivec.settings import setting
from dbnivec.tone.augment import cut, vary_voices
from dbnivec.tone.citation import citation_forms
from dbnivec.tone.contours import Contours, network_inputs, sample_contours
from dbnivec.tone.pinyin import FINALS, INITIALS, TONE_COUNT, Syllable

if TYPE_CHECKING:
    from dbnivec.tone.alignments import Speech

_INITIALS = ("", *INITIALS)


@dataclass(frozen=True)
class BestSettings:
    copies: int = setting(5, "perturbed copies of the audio: speed, echo and noise")
    vary_voices: bool = setting(True, "vary register, pitch range and tempo in every epoch")
    cut_share: float = setting(0.1, "of the utterances, cut into words in every epoch")
    citation_share: float = setting(0.03, "synthetic lone syllables for each real syllable")
    network: NetworkSettings = field(default_factory=NetworkSettings)


@dataclass(frozen=True)
class ContourModel:
    frame_seconds: float
    net: SyllableNet  # stored as float16, at half the size

    def probabilities(self, speech: "Speech") -> np.ndarray:
        """syllables x tones."""
        contours = sample_contours(speech.mfccs, speech.pitch, speech.spans, self.frame_seconds)
        return self._widened.probabilities(network_inputs(contours))

    @cached_property
    def _widened(self) -> SyllableNet:
        return self.net.converted(lambda array: array.astype(np.float32))


def train_contour_model(
    copies: Sequence[Contours],
    syllables: Sequence[Syllable],
    frame_seconds: float,
    settings: BestSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[ContourModel, dict[str, list[float]]]:
    """Each of `copies` holds all the `syllables`. Initials and finals are targets, never inputs."""
    classes = np.array(
        [(each.tone, _INITIALS.index(each.initial), FINALS.index(each.final)) for each in syllables]
    )
    epoch = partial(_batches, copies, classes, settings, np.random.default_rng(seed))
    _, steps, features = network_inputs(_excerpts(copies[0], [0], np.ones(1, int))).shape
    start = random_net(steps, features, TONE_COUNT, settings.network, seed)
    side_classes = len(_INITIALS), len(FINALS)
    net, history = train_syllable_net(start, epoch, side_classes, settings.network, seed, device)
    return ContourModel(frame_seconds, net.converted(lambda x: x.astype(np.float16))), history


def _batches(
    copies: Sequence[Contours],
    classes: np.ndarray,
    settings: BestSettings,
    rng: np.random.Generator,
) -> Iterator[tuple[float, Batch]]:
    """One epoch: every utterance once, whole or in pieces, each batch from any one copy."""
    rows = settings.network.batch_size
    lone = int(min(settings.citation_share, 0.25) * rows)
    sizes = cut(copies[0].sizes, settings.cut_share, rows // 4, rng)
    starts, order = np.cumsum(sizes) - sizes, rng.permutation(len(sizes))
    batch_of = np.cumsum(sizes[order] + 1) // (rows - 2 * lone)
    groups = np.split(order, np.flatnonzero(np.diff(batch_of)) + 1)
    for number, group in enumerate(groups):
        source = copies[rng.integers(len(copies))]
        chosen = np.concatenate([starts[each] + np.arange(sizes[each]) for each in group])
        contours, targets = _excerpts(source, chosen, sizes[group]), classes[chosen]
        if lone:
            models = rng.integers(len(classes), size=lone)
            cited, tones = citation_forms(source, models, rng)
            contours = Contours.joined([cited, contours])
            targets = np.vstack([np.column_stack([tones, classes[models, 1:]]), targets])
        if settings.vary_voices:
            contours = vary_voices(contours, rng)
        yield number / len(groups), pack(network_inputs(contours), targets, contours.sizes, rows)


def _excerpts(source: Contours, chosen: Sequence[int] | np.ndarray, sizes: np.ndarray) -> Contours:
    points = source.points[chosen].astype(np.float32)
    return Contours(points, source.seconds[chosen], source.pauses[chosen], sizes)
