"""Finding each syllable in its utterance: an HMM over toneless initials and finals.

No tone reaches this module's models, so the boundaries cannot give the answer away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from dbnivec.errors import InputError
from dbnivec.features.mfcc import add_deltas
from dbnivec.models.gmm import Gmm, GmmSettings, train_gmm
from dbnivec.models.hmm import Chain, Hmm, HmmSettings, equal_alignment, train_hmm
from dbnivec.settings import setting
from dbnivec.tone.text.pinyin import FINALS, INITIALS, Syllable

UNITS = ("sil", *INITIALS, *FINALS)
STATES = 3  # in each unit

EDGE = [0, 1, 2]  # the silence that may stand before and after the speech
PAUSE = [0, 0, 1, 1, 1, 1, 2, 2]  # and between syllables: longer than a stop's closure

BACKGROUND = GmmSettings(num_gauss=16, num_iters=1)
OUTLIER_DEVIATIONS = 4.0  # below the training utterances' median fit


@dataclass(frozen=True)
class AlignerSettings:
    max_frames: int = setting(600_000, "train on about this many frames, at most", least=1)
    hmm: HmmSettings = field(default_factory=HmmSettings)


@dataclass(frozen=True)
class AlignerConstants:
    """Stored with a model. The ranges are of log energy, below the speech level."""

    version: Literal[1] = 1  # of UNITS and their states, and of all else in this module
    speech_range: float = 4.0  # frames within 17 dB of the peak are surely speech
    energy_range: float = 10.0  # and below 43 dB one silence is as good as another
    silence_penalty: float = 10.0  # the log-likelihood that silence loses at the speech level
    penalty_range: float = 7.0  # and 30 dB below, it loses none
    prior_frames: int = 30  # the weight of the training mean in an utterance's cepstral mean


@dataclass(frozen=True)
class Alignment:
    """By frame: the unit (an index into UNITS) and the syllable's number, or -1 in silence."""

    units: np.ndarray
    syllable_ids: np.ndarray
    fit: float  # log-likelihood per frame of speech, less that under a model that knows no text

    @property
    def spans(self) -> np.ndarray:
        """syllables x 2: each one's first frame, and the frame after its last."""
        spoken = np.flatnonzero(self.syllable_ids >= 0)
        ids = self.syllable_ids[spoken]
        _, first, lengths = np.unique(ids, return_index=True, return_counts=True)
        return np.column_stack([spoken[first], spoken[first] + lengths])


@dataclass(frozen=True)
class Aligner:
    """What final.hmm holds."""

    hmm: Hmm
    background: Gmm
    mean_cepstrum: np.ndarray  # of the training speech
    least_fit: float  # an utterance below this is probably not what its transcript says
    constants: AlignerConstants

    def normalised(self, mfccs: np.ndarray) -> np.ndarray:
        """frames x 3D: what the HMM and the articulatory MLPs take."""
        return _normalised(mfccs, self.mean_cepstrum, self.constants)

    def align(
        self, mfccs: np.ndarray, syllables: Sequence[Syllable], stretches: np.ndarray | None = None
    ) -> Alignment:
        """`stretches` are known boundaries: rows of first frame, frame after last, syllables."""
        frames = self.normalised(mfccs)
        states, syllable_ids = np.zeros(len(frames), int), np.full(len(frames), -1)
        log_likelihoods, done = np.zeros(len(frames)), 0
        rows = [(0, len(frames), len(syllables))] if stretches is None else stretches.astype(int)
        for start, end, count in rows:
            text, own = syllables[done : done + count], slice(start, end)
            chain, numbers = chain_of(text, frames[own], self.constants, pauses=stretches is None)
            path, log_likelihoods[own] = self.hmm.align(frames[own], chain)
            states[own], syllable_ids[own] = chain.states[path], numbers[path] + done
            done += count
        speech = (syllable_ids >= 0) | loud(mfccs, self.constants)
        ratios = log_likelihoods[speech] - self.background.log_likelihoods(frames[speech])
        return Alignment(states // STATES, syllable_ids, float(ratios.mean()))


def loud(mfccs: np.ndarray, constants: AlignerConstants) -> np.ndarray:
    """Which frames are near the peak level, however much silence there is. A click is no peak."""
    energy = mfccs[:, 0]
    return energy >= np.sort(energy)[-min(len(energy), 8)] - constants.speech_range


def _normalised(
    mfccs: np.ndarray, mean_cepstrum: np.ndarray, constants: AlignerConstants
) -> np.ndarray:
    """Cepstra without the level and the microphone, and their derivatives.

    A lone syllable's mean is its vowel, so a short utterance leans on the training mean.
    """
    speech, prior = mfccs[loud(mfccs, constants)], constants.prior_frames
    mean = (speech.sum(axis=0) + prior * mean_cepstrum) / (len(speech) + prior)
    mean[0] = speech[:, 0].mean()
    centred = (mfccs - mean).astype(np.float32)
    centred[:, 0] = np.maximum(centred[:, 0], -constants.energy_range)
    return add_deltas(centred)


def chain_of(
    syllables: Sequence[Syllable],
    frames: np.ndarray,
    constants: AlignerConstants,
    pauses: bool = True,
) -> tuple[Chain, np.ndarray]:
    """The transcript's states, and the number of each one's syllable (-1: silence)."""
    check_room(len(syllables), len(frames))
    edge, pause = (EDGE, PAUSE) if pauses else ([], [])
    most_states = len(frames) // len(syllables)
    states, syllable_ids = list(edge), [-1] * len(edge)
    for number, syllable in enumerate(syllables):
        own = _states(syllable.initial) + _states(syllable.final)
        if len(own) > most_states:  # spoken too fast for every state to get a frame
            own = [own[at] for at in equal_alignment(most_states, len(own))]
        after = pause if number + 1 < len(syllables) else edge
        states += own + after
        syllable_ids += [number] * len(own) + [-1] * len(after)
    penalties = _silence_penalties(frames, constants)
    numbers = np.array(syllable_ids)
    return Chain(np.array(states), numbers < 0, penalties), numbers


def check_room(count: int, num_frames: int) -> None:
    if count > num_frames:
        raise InputError(f"{count} syllables cannot fit in {num_frames} frames; check the text")


def _silence_penalties(frames: np.ndarray, constants: AlignerConstants) -> np.ndarray:
    """One for each frame. The Gaussians of silence are the broadest, and would otherwise take
    the speech of any voice or microphone unlike the training set's."""
    energy = frames[:, 0]
    noise = np.quantile(energy, 0.1) + 1
    floor = np.clip(noise, -constants.penalty_range, -constants.speech_range)
    return constants.silence_penalty * np.clip(1 - energy / floor, 0, 1)


def _states(unit: str) -> list[int]:
    return [STATES * UNITS.index(unit) + k for k in range(STATES)] if unit else []


def train_aligner(
    mfccs: Sequence[np.ndarray],
    transcripts: Sequence[Sequence[Syllable]],
    settings: HmmSettings,
    seed: int,
) -> tuple[Aligner, dict[str, list[float]]]:
    """An aligner from nothing but these utterances, and its training curve."""
    constants = AlignerConstants()
    mean = np.mean([each[loud(each, constants)].mean(axis=0) for each in mfccs], axis=0)
    utterances = [_normalised(each, mean, constants) for each in mfccs]
    chains = [chain_of(*pair, constants)[0] for pair in zip(transcripts, utterances, strict=True)]
    initial_states = [_flat_start(*pair) for pair in zip(utterances, chains, strict=True)]
    hmm, history = train_hmm(utterances, chains, initial_states, STATES * len(UNITS), settings)
    background, _ = train_gmm(utterances, BACKGROUND, seed)
    aligner = Aligner(hmm, background, mean, least_fit=0.0, constants=constants)
    fits = np.array([aligner.align(*pair).fit for pair in zip(mfccs, transcripts, strict=True)])
    return replace(aligner, least_fit=outlier_threshold(fits)), history


def outlier_threshold(fits: np.ndarray) -> float:
    deviation = 1.48 * np.median(abs(fits - np.median(fits)))  # robust: the scaled MAD
    return float(np.median(fits) - OUTLIER_DEVIATIONS * deviation)


def _flat_start(frames: np.ndarray, chain: Chain) -> np.ndarray:
    """A first guess at each frame's state: quiet frames are silence, the rest are shared evenly."""
    energy = np.convolve(np.pad(frames[:, 0], 5, mode="edge"), np.full(11, 1 / 11), "valid")
    speech = energy >= (energy.min() + energy.max()) / 2
    spoken = chain.states[~chain.optional]
    states = np.resize(EDGE, len(frames))
    states[speech] = spoken[equal_alignment(int(speech.sum()), len(spoken))]
    return states
