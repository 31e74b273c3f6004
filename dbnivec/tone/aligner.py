"""Finding each syllable in its utterance: an HMM over toneless initials and finals.

No tone reaches this module's models, so the boundaries cannot give the answer away.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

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

LOUD_RANGE = 4.0  # log energy: frames within 17 dB of the peak are surely speech
QUIET_RANGE = 10.0  # and below 43 dB one silence is as good as another
TOLL, TOLL_RANGE = 10.0, 7.0  # silence pays this much at the speech level, and nothing 30 dB below
BACKGROUND = GmmSettings(num_gauss=16, num_iters=1)
OUTLYING = 4.0  # deviations below the training utterances' median fit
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
    least_fit: float  # an utterance below this is probably not what its transcript says

    def align(
        self, mfccs: np.ndarray, syllables: Sequence[Syllable], stretches: np.ndarray | None = None
    ) -> Alignment:
        """`stretches` are known boundaries: rows of first frame, frame after last, syllables."""
        frames = normalised(mfccs, self.usual_cepstrum)
        states, owners = np.zeros(len(frames), int), np.full(len(frames), -1)
        heard, done = np.zeros(len(frames)), 0
        rows = [(0, len(frames), len(syllables))] if stretches is None else stretches.astype(int)
        for start, end, count in rows:
            text, own = syllables[done : done + count], slice(start, end)
            chain, numbers = chain_of(text, frames[own], pauses=stretches is None)
            path, heard[own] = self.hmm.align(frames[own], chain)
            states[own], owners[own], done = chain.states[path], numbers[path] + done, done + count
        speech = (owners >= 0) | loud(mfccs)
        gain = heard[speech] - self.background.log_likelihoods(frames[speech])
        return Alignment(states // STATES, owners, float(gain.mean()))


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


def chain_of(
    syllables: Sequence[Syllable], frames: np.ndarray, pauses: bool = True
) -> tuple[Chain, np.ndarray]:
    """The transcript's states, and the number of the syllable that owns each (-1: silence)."""
    check_room(len(syllables), len(frames))
    edge, pause, room = EDGE * pauses, PAUSE * pauses, len(frames) // len(syllables)
    states, owners = list(edge), [-1] * len(edge)
    for number, syllable in enumerate(syllables):
        own = _states(syllable.initial) + _states(syllable.final)
        if len(own) > room:  # spoken too fast for every state to get a frame
            own = [own[at] for at in equal_alignment(room, len(own))]
        after = pause if number + 1 < len(syllables) else edge
        states += own + after
        owners += [number] * len(own) + [-1] * len(after)
    return Chain(np.array(states), np.array(owners) < 0, _tolls(frames)), np.array(owners)


def check_room(count: int, num_frames: int) -> None:
    if count > num_frames:
        raise InputError(f"{count} syllables cannot fit in {num_frames} frames; check the text")


def _tolls(frames: np.ndarray) -> np.ndarray:
    """What silence pays for each frame. Its Gaussians are the broadest, and would otherwise take
    the speech of any voice or microphone unlike the training set's."""
    energy = frames[:, 0]
    floor = max(-TOLL_RANGE, min(-LOUD_RANGE, np.quantile(energy, 0.1) + 1))
    return TOLL * np.clip(1 - energy / floor, 0, 1)


def _states(unit: str) -> list[int]:
    return [STATES * UNITS.index(unit) + k for k in range(STATES)] if unit else []


def train_aligner(
    mfccs: Sequence[np.ndarray],
    transcripts: Sequence[Sequence[Syllable]],
    settings: HmmSettings,
    seed: int,
) -> tuple[Aligner, dict[str, list[float]]]:
    """An aligner from nothing but these utterances, and its training curve."""
    usual = np.mean([each[loud(each)].mean(axis=0) for each in mfccs], axis=0)
    utterances = [normalised(each, usual) for each in mfccs]
    chains = [chain_of(*pair)[0] for pair in zip(transcripts, utterances, strict=True)]
    guesses = [_flat_start(*pair) for pair in zip(utterances, chains, strict=True)]
    hmm, history = train_hmm(utterances, chains, guesses, STATES * len(UNITS), settings)
    background, _ = train_gmm(utterances, BACKGROUND, seed)
    aligner = Aligner(hmm, background, usual, least_fit=0.0)
    fits = np.array([aligner.align(*pair).fit for pair in zip(mfccs, transcripts, strict=True)])
    return replace(aligner, least_fit=outlier_threshold(fits)), history


def outlier_threshold(fits: np.ndarray) -> float:
    deviation = 1.48 * np.median(abs(fits - np.median(fits)))  # the standard one, but for outliers
    return float(np.median(fits) - OUTLYING * deviation)


def _flat_start(frames: np.ndarray, chain: Chain) -> np.ndarray:
    """A first guess at each frame's state: quiet frames are silence, the rest are shared evenly."""
    energy = np.convolve(np.pad(frames[:, 0], 5, mode="edge"), np.full(11, 1 / 11), "valid")
    speech = energy >= (energy.min() + energy.max()) / 2
    spoken = chain.states[~chain.optional]
    states = np.resize(EDGE, len(frames))
    states[speech] = spoken[equal_alignment(int(speech.sum()), len(spoken))]
    return states
