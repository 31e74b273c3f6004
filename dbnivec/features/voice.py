"""Frames that describe a voice: a mel spectrum, voicing and pitch.

`log_spectrum` takes one utterance's frames x columns, or a batch of such matrices.
"""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from dbnivec.features.mfcc import MfccSettings, liftered_dct, mfcc
from dbnivec.features.pitch import VOICED, PitchSettings, pitch

BANDS = 48
VOICING, OCTAVES = BANDS, BANDS + 1  # the columns after the bands' powers
# All cepstra are kept, so that the bands can be had back from them.
FRAMING = MfccSettings(
    frame_length=32.0,
    num_mel_bins=BANDS,
    low_freq=60.0,
    high_freq=7600.0,
    num_ceps=BANDS,
    cepstral_lifter=0.0,
    use_energy=False,
)
DCT = liftered_dct(FRAMING)
LEAST_FRAMES = 16  # shorter speech is repeated


@dataclass(frozen=True)
class VoiceConstants:
    """Stored with a model. The floors are powers, relative to the speech level."""

    version: Literal[1] = 1  # of all else in this module
    framing: MfccSettings = FRAMING
    pitch: PitchSettings = field(default_factory=PitchSettings)
    reference_f0: float = 150.0  # Hz
    voicing_threshold: float = VOICED
    margin: int = 15  # frames kept on each side of voiced speech, for its consonants
    speech_floor: float = 1e-2  # a quieter frame is silence
    band_floor: float = 1e-4  # so that equalising does not amplify what a telephone cut off
    noise_floor: float = 3e-3  # hides how clean a recording is
    channel_cepstra: int = 8  # a microphone's response is taken to lie in the first cepstra


def voice_frames(samples: np.ndarray, constants: VoiceConstants) -> np.ndarray:
    """Of audio at 16 kHz, without its silences: band powers, voicing, and pitch in octaves."""
    framing, margin = constants.framing, constants.margin
    samples = np.pad(samples, (0, max(0, framing.window_size - len(samples))))
    voicing, f0 = pitch(samples, framing, constants.pitch).T
    power = np.exp(mfcc(samples, framing) @ DCT.T)
    power /= _speech_level(power, voicing[:, None])
    frames = np.column_stack([power, voicing, np.log2(f0 / constants.reference_f0)])
    speech = (voicing > constants.voicing_threshold) & (power.mean(1) > constants.speech_floor)
    if speech.any():
        frames = frames[np.convolve(speech, np.ones(2 * margin + 1))[margin:-margin] > 0]
    return np.resize(frames, (max(len(frames), LEAST_FRAMES), frames.shape[1]))


def _speech_level(power: np.ndarray, voicing: np.ndarray) -> np.ndarray:
    """A band's power in typical speech. Loud, voiced frames count most, and silence not at all."""
    amplitude = np.sqrt(power.mean(-1, keepdims=True))
    weights = amplitude * (voicing + 0.01)
    return ((weights * amplitude).sum(-2, keepdims=True) / weights.sum(-2, keepdims=True)) ** 2


def log_spectrum(frames: np.ndarray, constants: VoiceConstants) -> tuple[np.ndarray, np.ndarray]:
    """The log power of each band, and of all (one column), whatever the level and microphone.

    A microphone is a smooth filter, so the smooth part of the utterance's mean spectrum is removed.
    """
    power, voicing = frames[..., :BANDS], frames[..., VOICING, None]
    weights = np.sqrt(np.sqrt(power.mean(-1, keepdims=True))) * (voicing + 0.1)
    mean = weights.mT @ np.log(power + constants.band_floor) / weights.sum(-2, keepdims=True)
    smooth = DCT[:, : constants.channel_cepstra]
    power = power * np.exp(-mean @ smooth @ smooth.T)
    power = power / _speech_level(power, voicing) + constants.noise_floor
    return np.log(power), np.log(power.mean(-1, keepdims=True))
