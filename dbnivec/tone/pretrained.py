"""The system `pretrained`: networks over a speech encoder's states in each half of a syllable."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal

import numpy as np

from dbnivec.audio import FULL_SCALE, at_16_khz
from dbnivec.audio.disk import Array
from dbnivec.errors import InputError
from dbnivec.features.encoder import STEP_SECONDS, EncoderSettings, frame_states
from dbnivec.features.mfcc import MfccSettings
from dbnivec.models.analysis import Analysis
from dbnivec.models.convnets.syllable_net import SyllableNet
from dbnivec.models.convnets.syllable_training import Batch, NetworkSettings, dealt, pack
from dbnivec.models.standardiser import Standardiser
from dbnivec.settings import setting
from dbnivec.tone.best.augment import cut
from dbnivec.tone.best.contours import interpolate
from dbnivec.tone.frontend import frame_seconds
from dbnivec.tone.networks import Losses, targets_of, train_ensemble
from dbnivec.tone.text.pinyin import Syllable
from dbnivec.tone.utterances import spans_by_utterance

PARTS = 2  # of a syllable
MARGIN = 15  # frames that the encoder hears beside an utterance's syllables
LEVEL = 0.1  # of full scale
NETWORK = NetworkSettings(
    step_layers=0,
    step_channels=192,
    syllable_layers=2,
    epochs=6,
    learning_rate=0.004,
    weight_decay=0.5,
    dropout=0.2,
)


@dataclass(frozen=True)
class PretrainedSettings:
    networks: int = setting(3, "trained apart; their probabilities are averaged", least=1)
    cut_share: float = setting(0.1, "of the sentences, cut into words in every epoch")
    network: NetworkSettings = NETWORK


@dataclass(frozen=True)
class EncoderModel:
    """What final.head holds. It names its encoder, and does not hold it."""

    encoder: EncoderSettings
    standardise: Standardiser
    nets: tuple[SyllableNet, ...]  # stored as float16, at half the size
    version: Literal[1] = 1  # of all else in this module

    def analyses(
        self, samples: Array, mfccs: Array, spans: np.ndarray, framing: MfccSettings
    ) -> Iterator[Analysis]:
        """One for each utterance of a recording."""
        return map(self.analyse, syllable_states(samples, mfccs, spans, framing, self.encoder))

    def analyse(self, states: np.ndarray) -> Analysis:
        """From the rows of one utterance."""
        if states.shape[1] != len(self.standardise.mean):
            raise InputError(f"{self.encoder.model}: is not the encoder of training; restore it")
        inputs = self.standardise(states).reshape(len(states), PARTS, -1)
        return Analysis.averaged([net.analyse(inputs) for net in self._float32_nets])

    @cached_property
    def _float32_nets(self) -> list[SyllableNet]:
        return [net.astype(np.float32) for net in self.nets]


def syllable_states(
    samples: Array,
    mfccs: Array,
    spans: np.ndarray,
    framing: MfccSettings,
    encoder: EncoderSettings,
    device: str = "cpu",
) -> Iterator[np.ndarray]:
    """For each utterance of a recording, a row for each of its spans: the mean state in each part
    of that, in every second layer that is read."""
    shift, steps_per_frame = framing.window_shift, frame_seconds(framing) / STEP_SECONDS
    for near, own in spans_by_utterance(mfccs, spans, MARGIN):
        wave = at_16_khz(samples[near.start * shift : near.stop * shift], framing.sample_frequency)
        wave = (wave - wave.mean()) * (LEVEL * FULL_SCALE / (wave.std() + 1e-6))
        states = frame_states(wave, encoder, device)[:, ::2]
        sums = np.pad(states.reshape(len(states), -1), ((1, 0), (0, 0))).cumsum(axis=0)
        edges = np.linspace(own[:, 0], own[:, 1], PARTS + 1, axis=1) * steps_per_frame + 1
        means = np.diff(interpolate(sums, edges), axis=1) / np.diff(edges)[..., None]
        yield means.reshape(len(own), -1).astype(np.float32)


def train_encoder_model(
    states: Iterable[np.ndarray],
    syllables: Sequence[Syllable],
    encoder: EncoderSettings,
    settings: PretrainedSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[EncoderModel, Losses]:
    """`states` has the rows of each utterance, and `syllables` what all the rows are."""
    utterances = [each.astype(np.float16) for each in states if len(each)]
    standardise, rng = Standardiser.fit(utterances), np.random.default_rng(seed)
    for rows in utterances:
        rows[:] = standardise(rows)
    epoch = partial(_batches, utterances, targets_of(syllables), settings, rng)
    nets, losses = train_ensemble(epoch, settings.networks, settings.network, rng, device)
    return EncoderModel(encoder, standardise, nets), losses


def _batches(
    utterances: Sequence[np.ndarray],
    targets: np.ndarray,
    settings: PretrainedSettings,
    rng: np.random.Generator,
) -> Iterator[tuple[float, Batch]]:
    size, rows = settings.network.batch_size, [row for each in utterances for row in each]
    sizes = cut(np.array(list(map(len, utterances))), settings.cut_share, size // 4, rng)
    for done, chosen, own in dealt(sizes, size, rng):
        inputs = np.array([rows[each] for each in chosen]).reshape(len(chosen), PARTS, -1)
        yield done, pack(inputs, targets[chosen], own, size)
