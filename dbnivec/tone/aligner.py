"""Finding each syllable in its utterance: an HMM over toneless initials and finals.

No tone reaches this module's models, so the boundaries cannot give the answer away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dbnivec.features.mfcc import add_deltas
from dbnivec.models.gmm import Gmm, GmmSettings, train_gmm
from dbnivec.models.hmm import Chain, Hmm, HmmSettings, spread, train_hmm
from dbnivec.settings import setting
from dbnivec.tone.pinyin import FINALS, INITIALS, Syllable

UNITS = ("sil", *INITIALS, *FINALS)
STATE_COUNTS = np.array([3] + [3] * len(INITIALS) + [3] * len(FINALS))
FIRST_STATE = dict(zip(UNITS, np.cumsum(STATE_COUNTS) - STATE_COUNTS, strict=True))
UNIT_OF_STATE = np.repeat(np.arange(len(UNITS)), STATE_COUNTS)

EDGE = [0, 1, 2]  # the silence that may stand before and after the speech
PAUSE = [0, 0, 1, 1, 1, 1, 2, 2]  # and between syllables: longer than a stop's closure

LOUD_RANGE = 4.0  # log energy: frames within 17 dB of the peak are surely speech
QUIET_RANGE = 10.0  # and below 43 dB one silence is as good as another
PRIOR_FRAMES = 30  # the weight of the training speakers' mean cepstrum in an utterance's own


@dataclass(frozen=True)
class AlignerSettings:
    max_frames: int = setting(600_000, "train on about this many frames, at most", least=1)
    hmm: HmmSettings = field(default_factory=HmmSettings)


@dataclass(frozen=True)
class Alignment:
    """By frame: the unit (an index into UNITS) and the syllable's number, or -1 in silence."""

    units: np.ndarray
    owners: np.ndarray
    fit: float  # log-likelihood per frame of speech, less that under a model that knows no text

    @property
    def spans(self) -> np.ndarray:
        """syllables x 2: each one's first frame, and the frame after its last."""
        spoken = np.flatnonzero(self.owners >= 0)
        _, first, lengths = np.unique(self.owners[spoken], return_index=True, return_counts=True)
        return np.column_stack([spoken[first], spoken[first] + lengths])


@dataclass(frozen=True)
class Aligner:
    hmm: Hmm
    background: Gmm
    usual_cepstrum: np.ndarray

    def align(self, mfccs: np.ndarray, syllables: Sequence[Syllable]) -> Alignment:
        """Needs at least one frame a syllable."""
        frames = normalised(mfccs, self.usual_cepstrum)
        chain, owners = chain_of(syllables, len(frames))
        path, log_likelihoods = self.hmm.align(frames, chain)
        speech = (owners[path] >= 0) | loud(mfccs)
        gain = log_likelihoods[speech] - self.background.log_likelihoods(frames[speech])
        return Alignment(UNIT_OF_STATE[chain.states[path]], owners[path], float(gain.mean()))


def loud(mfccs: np.ndarray) -> np.ndarray:
    """Which frames are near the peak level, however much silence there is. A click is no peak."""
    energy = mfccs[:, 0]
    return energy >= np.sort(energy)[-min(len(energy), 8)] - LOUD_RANGE


def normalised(mfccs: np.ndarray, usual_cepstrum: np.ndarray) -> np.ndarray:
    """frames x 3D: cepstra without the level and the microphone, and their derivatives.

    A lone syllable's mean is its vowel, so a short utterance leans on the usual mean.
    """
    speech = mfccs[loud(mfccs)]
    mean = (speech.sum(axis=0) + PRIOR_FRAMES * usual_cepstrum) / (len(speech) + PRIOR_FRAMES)
    mean[0] = speech[:, 0].mean()
    centred = (mfccs - mean).astype(np.float32)
    centred[:, 0] = np.maximum(centred[:, 0], -QUIET_RANGE)
    return add_deltas(centred)


def chain_of(syllables: Sequence[Syllable], num_frames: int) -> tuple[Chain, np.ndarray]:
    """The transcript's states, and the number of the syllable that owns each (-1: silence)."""
    states, owners = list(EDGE), [-1] * len(EDGE)
    for number, syllable in enumerate(syllables):
        own = _states(syllable.initial) + _states(syllable.final)
        if len(own) > (room := num_frames // len(syllables)):  # too fast for every state
            own = [own[at] for at in spread(room, len(own))]
        after = PAUSE if number + 1 < len(syllables) else EDGE
        states += own + after
        owners += [number] * len(own) + [-1] * len(after)
    return Chain(np.array(states), np.array(owners) < 0), np.array(owners)


def _states(unit: str) -> list[int]:
    return [FIRST_STATE[unit] + k for k in range(STATE_COUNTS[UNITS.index(unit)])] if unit else []


def train_aligner(
    mfccs: Sequence[np.ndarray],
    transcripts: Sequence[Sequence[Syllable]],
    settings: HmmSettings,
    seed: int,
) -> tuple[Aligner, dict[str, list[float]]]:
    """An aligner from nothing but these utterances, and its training curve."""
    usual = np.mean([each[loud(each)].mean(axis=0) for each in mfccs], axis=0)
    utterances = [normalised(each, usual) for each in mfccs]
    chains = [chain_of(text, len(each))[0] for text, each in zip(transcripts, mfccs, strict=True)]
    guesses = [_flat_start(*pair) for pair in zip(utterances, chains, strict=True)]
    hmm, history = train_hmm(utterances, chains, guesses, len(UNIT_OF_STATE), settings)
    background, _ = train_gmm([np.concatenate(utterances)[::5]], GmmSettings(16, 1), seed)
    return Aligner(hmm, background, usual), history


def _flat_start(frames: np.ndarray, chain: Chain) -> np.ndarray:
    """A first guess at each frame's state: quiet frames are silence, the rest are shared evenly."""
    energy = np.convolve(np.pad(frames[:, 0], 5, mode="edge"), np.full(11, 1 / 11), "valid")
    speech = energy >= (energy.min() + energy.max()) / 2
    spoken = chain.states[~chain.optional]
    states = np.resize(EDGE, len(frames))
    states[speech] = spoken[spread(int(speech.sum()), len(spoken))]
    return states
