"""The system `best`, from arrays to tones: its settings, its training examples and its model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial

import numpy as np

from dbnivec.audio.disk import Array
from dbnivec.models.analysis import Analysis
from dbnivec.models.convnets.syllable_net import SyllableNet
from dbnivec.models.convnets.syllable_training import Batch, NetworkSettings, dealt, pack
from dbnivec.settings import setting
from dbnivec.tone.best.augment import LONGEST_WORD, at_other_tempos, cut, vary_voices
from dbnivec.tone.best.citation import citation_forms, shorten_thirds
from dbnivec.tone.best.contours import ContourConstants, Contours, network_inputs, sample_contours
from dbnivec.tone.networks import Losses, targets_of, train_ensemble
from dbnivec.tone.text.pinyin import Syllable
from dbnivec.tone.utterances import spans_by_utterance


@dataclass(frozen=True)
class BestSettings:
    networks: int = setting(4, "trained apart; their probabilities are averaged", least=1)
    copies: int = setting(7, "perturbed copies of the audio: speed, echo and noise")
    vary_voices: bool = setting(True, "vary register, pitch range and tempo in every epoch")
    cut_share: float = setting(0.1, "of the sentences, cut into words in every epoch")
    citation_share: float = setting(0.03, "synthetic lone syllables, and as many words, a syllable")
    network: NetworkSettings = field(default_factory=NetworkSettings)


@dataclass(frozen=True)
class ContourModel:
    """What final.net holds."""

    frame_seconds: float
    nets: tuple[SyllableNet, ...]  # stored as float16, at half the size
    constants: ContourConstants

    def probabilities(self, mfccs: np.ndarray, pitch: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """syllables x tones."""
        return np.vstack([each.probabilities for each in self.analyses(mfccs, pitch, spans)])

    def analyses(self, mfccs: Array, pitch: np.ndarray, spans: np.ndarray) -> Iterator[Analysis]:
        """One for each utterance of a recording."""
        for near, own in spans_by_utterance(mfccs, spans, margin=1):
            contours = sample_contours(mfccs[near], pitch[near], own, self.frame_seconds)
            inputs = network_inputs(contours, self.constants)
            yield Analysis.averaged([net.analyse(inputs) for net in self._float32_nets])

    @cached_property
    def _float32_nets(self) -> list[SyllableNet]:
        return [net.astype(np.float32) for net in self.nets]


def train_contour_model(
    copies: Sequence[Contours],
    syllables: Sequence[Syllable],
    frame_seconds: float,
    settings: BestSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[ContourModel, Losses]:
    """Each of `copies` holds all the `syllables`."""
    constants, rng = ContourConstants(), np.random.default_rng(seed)
    epoch = partial(_batches, copies, targets_of(syllables), settings, constants, rng)
    nets, losses = train_ensemble(epoch, settings.networks, settings.network, rng, device)
    return ContourModel(frame_seconds, nets, constants), losses


def _batches(
    copies: Sequence[Contours],
    classes: np.ndarray,
    settings: BestSettings,
    constants: ContourConstants,
    rng: np.random.Generator,
) -> Iterator[tuple[float, Batch]]:
    """One epoch: every utterance once, whole or in pieces, each batch from any one copy."""
    rows = settings.network.batch_size
    lone = int(min(settings.citation_share, 0.1) * rows)
    sizes = cut(copies[0].sizes, settings.cut_share, rows // 4, rng)
    in_words = np.repeat(copies[0].sizes <= LONGEST_WORD, copies[0].sizes)
    for done, chosen, own in dealt(sizes, rows - 5 * lone, rng):  # with blanks, 2 + 3 rows each
        source = copies[int(rng.integers(len(copies)))]
        contours, targets = _excerpts(source, chosen, own), classes[chosen]
        contours = at_other_tempos(contours, in_words[chosen[contours.starts]], rng)
        are_lone = in_words[chosen] & np.repeat(own == 1, own)
        shorten_thirds(contours, are_lone & (targets[:, 0] == 3), rng)
        for size in (1, 2) if lone else ():
            templates = (rng.integers(len(classes) - 1, size=(lone, 1)) + np.arange(size)).ravel()
            synthetic, tones = citation_forms(source, templates, size, rng)
            contours = Contours.joined([synthetic, contours])
            targets = np.vstack([np.column_stack([tones, classes[templates, 1:]]), targets])
        if settings.vary_voices:
            contours = vary_voices(contours, rng)
        inputs = network_inputs(contours, constants)
        yield done, pack(inputs, targets, contours.sizes, rows)


def _excerpts(source: Contours, chosen: np.ndarray, sizes: np.ndarray) -> Contours:
    points = source.points[chosen].astype(np.float32)
    return Contours(points, source.seconds[chosen], source.pauses[chosen], sizes)
