"""Training the aligner: Gaussians from a flat start, and then a network on their alignments."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.neighbours import runs
from dbnivec.models.convnets.frame_net import IGNORED, FrameNetSettings
from dbnivec.models.hmm import Chain, Hmm, HmmSettings, equal_alignment, train_hmm
from dbnivec.settings import setting
from dbnivec.tone.aligner import (
    Aligner,
    AlignerConstants,
    centred,
    chain_of,
    loud,
    normalised,
)
from dbnivec.tone.alignment import Alignment, Tolerance
from dbnivec.tone.hybrid import train_hybrid
from dbnivec.tone.search import EDGE, GARBAGE, PAUSE, STATES, Costs
from dbnivec.tone.text.pinyin import Syllable
from dbnivec.tone.utterances import LONGEST, utterances_of

# Gaussians from fewer frames are trusted less, or they would find fault with right texts.
TRUSTED_FRAMES, LEAST_SCALE = 240_000, 0.1
RETRAININGS = 2
NETWORK_TOLERANCE = Tolerance(Costs(skip=45.0, garbage=50.0), scale=1.0, doubt=16.0)


@dataclass(frozen=True)
class AlignerSettings:
    max_frames: int = setting(600_000, "train the Gaussians on about this many frames", least=1)
    hmm: HmmSettings = field(default_factory=HmmSettings)
    least_network_frames: int = setting(360_000, "a smaller corpus keeps to the Gaussians")
    max_network_frames: int = setting(3_000_000, "train the network on about this many", least=1)
    network: FrameNetSettings = field(default_factory=FrameNetSettings)


def train_aligner(
    mfccs: Sequence[np.ndarray], transcripts: Sequence[Sequence[Syllable]], settings: HmmSettings
) -> tuple[Aligner, list[float]]:
    """An aligner from nothing but these utterances, and its log-likelihood in each round."""
    constants = AlignerConstants()
    mean = np.mean([each[loud(each, constants)].mean(axis=0) for each in mfccs], axis=0)
    utterances = [normalised(each, utterances_of(each), mean, constants) for each in mfccs]
    trust = np.sqrt(min(1, sum(map(len, mfccs)) / TRUSTED_FRAMES))
    tolerance = Tolerance(scale=max(LEAST_SCALE, float(trust) * Tolerance.scale))
    examples = list(zip(utterances, transcripts, strict=True))
    hmm, curve = _train_gaussians(examples, constants, settings)
    # A long recording may hold speech that its text lacks, which misleads the flat start.
    for _ in range(RETRAININGS if max(map(len, mfccs)) > LONGEST else 0):
        aligner, excerpts = Aligner(hmm, mean, constants, Tolerance()), []
        for cepstra, (frames, text) in zip(mfccs, examples, strict=True):
            phrases = _sound_phrases(aligner.align(cepstra, text))
            excerpts += [(frames[own], text[syllables]) for own, syllables in phrases]
        if excerpts:
            hmm, curve = _train_gaussians(excerpts, constants, settings)
    return Aligner(hmm, mean, constants, tolerance), curve


def _train_gaussians(
    examples: Sequence[tuple[np.ndarray, Sequence[Syllable]]],
    constants: AlignerConstants,
    settings: HmmSettings,
) -> tuple[Hmm, list[float]]:
    """From normalised frames, each with a text that is taken to be exact."""
    utterances = [frames for frames, _ in examples]
    chains = [chain_of(text, frames, constants) for frames, text in examples]
    initial_states = [_flat_start(*pair) for pair in zip(utterances, chains, strict=True)]
    hmm, history = train_hmm(utterances, chains, initial_states, GARBAGE, settings)
    return hmm, history["log_likelihood"]


def _sound_phrases(found: Alignment) -> Iterator[tuple[slice, slice]]:
    """The frames and the syllables of each stretch between two pauses that fits its text."""
    for start, end in runs(found.states >= STATES):
        first, last = np.searchsorted(found.spans[:, 0], [start, end])
        if GARBAGE not in found.states[start:end] and not found.doubtful[first:last].any():
            yield slice(max(0, start - len(PAUSE)), end + len(PAUSE)), slice(first, last)


def with_network(
    aligner: Aligner,
    mfccs: Sequence[np.ndarray],
    transcripts: Sequence[Sequence[Syllable]],
    framing: MfccSettings,
    settings: FrameNetSettings,
    seed: int,
    device: str = "cpu",
) -> tuple[Aligner, list[float]]:
    """An aligner whose network has learnt this one's alignments, and its loss in each epoch."""
    kept, states = [], []
    for frames, text in zip(mfccs, transcripts, strict=True):
        if not (found := aligner.align(frames, text)).is_foreign:
            kept.append(frames)
            states.append(np.where(found.states == GARBAGE, IGNORED, found.states.astype(int)))
    if not kept:
        return aligner, []
    constants = replace(aligner.constants, silence_penalty=0.0)
    centre = partial(centred, mean_cepstrum=aligner.mean_cepstrum, constants=constants)
    silent = np.arange(GARBAGE) < STATES
    hybrid, losses = train_hybrid(kept, states, silent, centre, framing, settings, seed, device)
    return Aligner(hybrid, aligner.mean_cepstrum, constants, NETWORK_TOLERANCE), losses


def _flat_start(frames: np.ndarray, chain: Chain) -> np.ndarray:
    """A first guess at each frame's state: quiet frames are silence, the rest are shared evenly."""
    energy = np.convolve(np.pad(frames[:, 0], 5, mode="edge"), np.full(11, 1 / 11), "valid")
    speech = energy >= (energy.min() + energy.max()) / 2
    spoken = chain.states[~chain.optional]
    states = np.resize(EDGE, len(frames))
    states[speech] = spoken[equal_alignment(int(speech.sum()), len(spoken))]
    return states
