"""The model that finds syllables: an HMM over toneless initials and finals.

No tone reaches it, so the boundaries cannot give the answer away.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from dbnivec.audio.disk import Array
from dbnivec.errors import InputError
from dbnivec.features.mfcc import add_deltas
from dbnivec.features.neighbours import runs
from dbnivec.models.gmm import Gmm
from dbnivec.models.hmm import Chain, Hmm
from dbnivec.tone.alignment import Alignment, Matcher, Tolerance, is_spoken
from dbnivec.tone.hybrid import Hybrid
from dbnivec.tone.search import EDGE, PAUSE, STATES, Path, states_of
from dbnivec.tone.text.pinyin import Syllable
from dbnivec.tone.utterances import LONGEST, utterances_of

LEAST_LEVEL = -5.0  # of log energy, so that digital silence is not taken for the speech level
LEAST_ADVANTAGE = 0.35  # over its shuffles, which hardly any foreign text has
UNFAMILIAR_TRUST = 0.5  # of the scores of a voice that fits even the right text badly


@dataclass(frozen=True)
class AlignerConstants:
    """Stored with a model. The ranges are of log energy, below the speech level."""

    version: Literal[1] = 1  # of the units and their states, and of all else in the search
    speech_range: float = 4.0  # frames within 17 dB of the peak are surely speech
    energy_range: float = 10.0  # and below 43 dB one silence is as good as another
    silence_penalty: float = 10.0  # the log-likelihood that silence loses at the speech level
    penalty_range: float = 7.0  # and 30 dB below, it loses none
    prior_frames: int = 30  # the weight of the training mean in an utterance's cepstral mean


@dataclass(frozen=True)
class Aligner:
    """What final.hmm holds.

    One of dbnivec 0.1.0 has no `tolerance`: it forces every text on the recording as a whole.
    """

    hmm: Hmm | Hybrid
    mean_cepstrum: np.ndarray  # of the training speech
    constants: AlignerConstants
    tolerance: Tolerance | None = None
    background: Gmm | None = None  # those files also hold these two, which are not used
    least_fit: float | None = None

    def normalised(self, mfccs: Array) -> np.ndarray:
        """frames x 3D: what the HMM and the articulatory MLPs take."""
        parts = utterances_of(mfccs) if self.tolerance else [slice(None)]
        return normalised(mfccs, parts, self.mean_cepstrum, self.constants)

    def find_syllables(self, mfccs: Array) -> np.ndarray:
        """Their spans, without a text."""
        return self._matcher(mfccs, []).heard.spans

    def align(
        self,
        mfccs: Array,
        text: Sequence[Syllable],
        stretches: np.ndarray | None = None,
        exact: bool = False,
    ) -> Alignment:
        """`stretches` are known boundaries: rows of first frame, frame after last, syllables.

        An `exact` text is forced on the recording, however badly it fits.
        """
        check_room(len(text), len(mfccs))
        matcher = self._matcher(mfccs, text)
        if stretches is not None:
            return matcher.divide(text, stretches.astype(int))
        if not self.tolerance and isinstance(self.hmm, Hmm) and len(mfccs) <= LONGEST:
            frames = self.normalised(mfccs)  # the beam search of 0.1.0, for its very answers
            chain = chain_of(text, frames, self.constants)
            places, _ = self.hmm.align(frames, chain)
            spans = np.searchsorted(places, runs(~chain.optional))
            return matcher.judge(Path(chain.states[places], spans))
        return matcher.force(text) if exact or not self.tolerance else matcher.match(text)

    def align_unfamiliar(self, mfccs: Array, text: Sequence[Syllable]) -> Alignment | None:
        """For a text that seems foreign, which may be the fault of a voice unlike any in training.

        Then it still does far better than its own syllables in another order. None if it does not.
        """
        if self._matcher(mfccs, text).advantage(text) < LEAST_ADVANTAGE:
            return None
        found = self._matcher(mfccs, text, UNFAMILIAR_TRUST).match(text)
        return found if is_spoken(found.spans).any() else None

    def _matcher(self, mfccs: Array, text: Sequence[Syllable], trust: float = 1.0) -> Matcher:
        whole = None if self.tolerance else self.normalised(mfccs)  # 0.1.0's has one mean for all

        def score(part: slice) -> np.ndarray:
            frames = self.normalised(mfccs[part]) if whole is None else whole[part]
            scores = self.hmm.log_likelihoods(frames)
            scores[:, :STATES] -= silence_penalties(frames, self.constants)[:, None]
            return trust * scores

        tolerance = self.tolerance.for_text(text) if self.tolerance else Tolerance()
        return Matcher(utterances_of(mfccs), score, tolerance)


def loud(mfccs: np.ndarray, constants: AlignerConstants) -> np.ndarray:
    """Which frames are near the peak level, however much silence there is."""
    energy = mfccs[:, 0]
    return energy >= np.sort(energy)[-min(len(energy), 8)] - constants.speech_range


def centred(
    mfccs: np.ndarray, mean_cepstrum: np.ndarray, constants: AlignerConstants
) -> np.ndarray:
    """An utterance's cepstra without the level and the microphone.

    A lone syllable's mean is its vowel, so a short utterance leans on the training mean.
    """
    speech, prior = mfccs[loud(mfccs, constants)], constants.prior_frames
    mean = (speech.sum(axis=0) + prior * mean_cepstrum) / (len(speech) + prior)
    mean[0] = max(speech[:, 0].mean(), LEAST_LEVEL)
    cepstra = (mfccs - mean).astype(np.float32)
    cepstra[:, 0] = np.maximum(cepstra[:, 0], -constants.energy_range)
    return cepstra


def normalised(
    mfccs: Array,
    parts: Sequence[slice],
    mean_cepstrum: np.ndarray,
    constants: AlignerConstants,
) -> np.ndarray:
    """Each part centred by itself, and the derivatives."""
    return add_deltas(np.concatenate([centred(mfccs[x], mean_cepstrum, constants) for x in parts]))


def chain_of(text: Sequence[Syllable], frames: np.ndarray, constants: AlignerConstants) -> Chain:
    """The states of a transcript that is taken to be exact."""
    check_room(len(text), len(frames))
    states = list(EDGE)
    for number, syllable in enumerate(text, 1):
        states += states_of(syllable, len(frames) // len(text))
        states += PAUSE if number < len(text) else EDGE
    return Chain(np.array(states), np.array(states) < STATES, silence_penalties(frames, constants))


def silence_penalties(frames: np.ndarray, constants: AlignerConstants) -> np.ndarray:
    """One for each frame. The Gaussians of silence are the broadest, and would otherwise take
    the speech of any voice or microphone unlike the training set's."""
    energy = frames[:, 0]
    noise = np.quantile(energy, 0.1) + 1
    floor = np.clip(noise, -constants.penalty_range, -constants.speech_range)
    return constants.silence_penalty * np.clip(1 - energy / floor, 0, 1)


def check_room(count: int, num_frames: int) -> None:
    if count > num_frames:
        raise InputError(f"{count} syllables cannot fit in {num_frames} frames; check the text")
