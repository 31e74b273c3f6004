"""The system `best`, from arrays to tones: its settings, its training examples and its model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from dbnivec.models.analysis import Analysis
from dbnivec.models.convnets.syllable_net import SyllableNet
from dbnivec.models.convnets.syllable_training import (
    Batch,
    NetworkSettings,
    pack,
    random_net,
    train_syllable_net,
)
from dbnivec.settings import setting
from dbnivec.tone.best.augment import cut, vary_voices
from dbnivec.tone.best.citation import citation_forms
from dbnivec.tone.best.contours import ContourConstants, Contours, network_inputs, sample_contours
from dbnivec.tone.text.pinyin import FINALS, INITIALS, TONE_COUNT, Syllable
from dbnivec.tone.utterances import utterances_of

_INITIALS = ("", *INITIALS)


@dataclass(frozen=True)
class BestSettings:
    networks: int = setting(4, "trained apart; their probabilities are averaged", least=1)
    copies: int = setting(7, "perturbed copies of the audio: speed, echo and noise")
    vary_voices: bool = setting(True, "vary register, pitch range and tempo in every epoch")
    cut_share: float = setting(0.1, "of the utterances, cut into words in every epoch")
    citation_share: float = setting(0.03, "synthetic lone syllables for each real syllable")
    network: NetworkSettings = field(default_factory=NetworkSettings)


@dataclass(frozen=True)
class ContourModel:
    """What final.net holds."""

    frame_seconds: float
    nets: tuple[SyllableNet, ...]  # stored as float16, at half the size
    constants: ContourConstants

    def probabilities(self, mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """syllables x tones."""
        return self.analyse(mfccs, pitch, spans).probabilities

    def analyse(self, mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray) -> Analysis:
        """The embedding is what the networks' heads take."""
        starts = [part.start for part in utterances_of(mfccs)]
        groups = np.split(spans, np.searchsorted(spans.mean(axis=1), starts))
        parts = []
        for own in filter(len, groups):
            near = slice(max(0, own[0, 0] - 1), own[-1, 1] + 1)
            parts.append(self._analyse_utterance(mfccs[near], pitch[near], own - near.start))
        return Analysis(*map(np.concatenate, zip(*parts, strict=True)))

    def _analyse_utterance(
        self, mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray
    ) -> Analysis:
        contours = sample_contours(mfccs, pitch, spans, self.frame_seconds)
        inputs = network_inputs(contours, self.constants)
        members = []
        for net in self._float32_nets:
            embedding = net.embed(inputs)
            members.append(Analysis(embedding, net.probabilities(embedding)))
        return Analysis.averaged(members)

    @cached_property
    def _float32_nets(self) -> list[SyllableNet]:
        return [net.converted(lambda array: array.astype(np.float32)) for net in self.nets]


def train_contour_model(
    copies: Sequence[Contours],
    syllables: Sequence[Syllable],
    frame_seconds: float,
    settings: BestSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[ContourModel, dict[str, list[list[float]]]]:
    """Each of `copies` holds all the `syllables`. Initials and finals are targets, never inputs."""
    classes = np.array(
        [(each.tone, _INITIALS.index(each.initial), FINALS.index(each.final)) for each in syllables]
    )
    constants = ContourConstants()
    _, steps, features = network_inputs(_excerpts(copies[0], [0], np.ones(1, int)), constants).shape
    sides, rng = (len(_INITIALS), len(FINALS)), np.random.default_rng(seed)
    epoch = partial(_batches, copies, classes, settings, constants, rng)
    nets, losses = [], []
    for own_seed in rng.integers(2**31, size=settings.networks).tolist():
        start = random_net(steps, features, TONE_COUNT, settings.network, own_seed)
        net, loss = train_syllable_net(start, epoch, sides, settings.network, own_seed, device)
        nets.append(net.converted(lambda array: array.astype(np.float16)))
        losses.append(loss)
    return ContourModel(frame_seconds, tuple(nets), constants), {"loss": losses}


def _batches(
    copies: Sequence[Contours],
    classes: np.ndarray,
    settings: BestSettings,
    constants: ContourConstants,
    rng: np.random.Generator,
) -> Iterator[tuple[float, Batch]]:
    """One epoch: every utterance once, whole or in pieces, each batch from any one copy."""
    rows = settings.network.batch_size
    lone = int(min(settings.citation_share, 0.25) * rows)
    sizes = cut(copies[0].sizes, settings.cut_share, rows // 4, rng)
    starts, order = np.cumsum(sizes) - sizes, rng.permutation(len(sizes))
    groups = _grouped(order, sizes + 1, rows - 2 * lone)  # each piece brings a blank row
    for number, group in enumerate(groups):
        source = copies[int(rng.integers(len(copies)))]
        chosen = np.concatenate([starts[each] + np.arange(sizes[each]) for each in group])
        contours, targets = _excerpts(source, chosen, sizes[group]), classes[chosen]
        if lone:
            templates = rng.integers(len(classes), size=lone)
            synthetic, tones = citation_forms(source, templates, rng)
            contours = Contours.joined([synthetic, contours])
            targets = np.vstack([np.column_stack([tones, classes[templates, 1:]]), targets])
        if settings.vary_voices:
            contours = vary_voices(contours, rng)
        inputs = network_inputs(contours, constants)
        yield number / len(groups), pack(inputs, targets, contours.sizes, rows)


def _grouped(order: np.ndarray, sizes: np.ndarray, capacity: int) -> list[list[int]]:
    """The items in `order`, in groups whose `sizes` add up to at most `capacity`."""
    groups: list[list[int]] = []
    free = 0
    for item in order.tolist():
        if sizes[item] > free:
            groups.append([])
            free = capacity
        groups[-1].append(item)
        free -= sizes[item]
    return groups


def _excerpts(source: Contours, chosen: Sequence[int] | np.ndarray, sizes: np.ndarray) -> Contours:
    points = source.points[chosen].astype(np.float32)
    return Contours(points, source.seconds[chosen], source.pauses[chosen], sizes)
