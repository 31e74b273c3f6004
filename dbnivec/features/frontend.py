"""The frames that the emotion paper's systems see: MFCCs of speech alone, at any level."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.features import mfcc as kaldi
from dbnivec.features.mfcc import MfccSettings
from dbnivec.settings import setting

DECIBELS = 10 / np.log(10)  # in one unit of log energy


@dataclass(frozen=True)
class FrontendSettings:
    drop_silence: bool = setting(True, "keep only the frames of speech")
    subtract_mean: bool = setting(True, "subtract each utterance's cepstral mean")
    click_length: float = setting(40.0, "a sound no longer than this is no vowel; in milliseconds")
    level_length: float = setting(150.0, "the speech level is reached for this many milliseconds")
    vowel_range: float = setting(15.0, "vowels are within this many dB of the speech level")
    speech_range: float = setting(30.0, "and all speech is within this many")
    vowel_reach: float = setting(200.0, "speech is within this many milliseconds of a vowel")


def frame_features(
    samples: np.ndarray, mfcc: MfccSettings, frontend: FrontendSettings, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """MFCCs with their deltas (kept frames x 39, by default), and which of all frames are kept."""
    cepstra, kept = cepstral_features(samples, mfcc, frontend, seed)
    return kaldi.add_deltas(cepstra), kept


def cepstral_features(
    samples: np.ndarray, mfcc: MfccSettings, frontend: FrontendSettings, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """`frame_features` without the deltas."""
    cepstra = kaldi.mfcc(samples, mfcc, seed)
    kept = np.ones(len(cepstra), bool)
    if frontend.drop_silence and len(cepstra):
        with_energy = replace(mfcc, use_energy=True, raw_energy=True, energy_floor=0.0)
        energy = (cepstra if mfcc == with_energy else kaldi.mfcc(samples, with_energy, seed))[:, 0]
        kept = speech_frames(DECIBELS * energy, mfcc.frame_shift, frontend)
        cepstra = cepstra[kept]
    if frontend.subtract_mean and len(cepstra):
        cepstra = cepstra - cepstra.mean(0, np.float64).astype(np.float32)
    return cepstra, kept


def speech_frames(decibels: np.ndarray, shift: float, settings: FrontendSettings) -> np.ndarray:
    """Which frames are speech, from their energies. `shift` is in milliseconds."""
    sustained = _around(decibels, round(settings.click_length / shift / 2)).min(1)
    level = np.sort(sustained)[::-1][: 1 + round(settings.level_length / shift)][-1]
    vowels = sustained >= level - settings.vowel_range
    near = _around(vowels, round(settings.vowel_reach / shift)).any(1)
    return near & (decibels >= level - settings.speech_range)


def _around(values: np.ndarray, reach: int) -> np.ndarray:
    return sliding_window_view(np.pad(values, reach, "edge"), 2 * reach + 1)
