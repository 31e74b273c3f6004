"""The frames that the emotion paper's systems see: MFCCs of the speech alone, at any level.

Every threshold is relative to the utterance's own speech, and nothing depends on how much silence
surrounds it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from dbnivec.features import mfcc as kaldi
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.neighbours import least_beside
from dbnivec.settings import setting

DECIBELS = 10 / np.log(10)  # in one unit of log energy


@dataclass(frozen=True)
class FrontendSettings:
    drop_silence: bool = setting(True, "keep only the frames of speech")
    subtract_mean: bool = setting(True, "subtract each utterance's cepstral mean")
    shape_share: float = setting(0.5, "of that mean beyond the level; 1 is all of it", absent=1.0)
    click_length: float = setting(40.0, "a sound shorter than this many milliseconds is no vowel")
    level_length: float = setting(150.0, "the speech level is reached for this many milliseconds")
    vowel_range: float = setting(10.0, "dB; a vowel is this near that level, or a peak this high")
    vowel_reach: float = setting(250.0, "speech is within this many milliseconds of a vowel")
    speech_range: float = setting(30.0, "speech is within this many dB of the speech level")


def frame_features(
    samples: np.ndarray, mfcc: MfccSettings, frontend: FrontendSettings, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """MFCCs with their deltas (kept frames x 39, by default), and which of all frames are kept."""
    cepstra, kept = cepstral_features(samples, mfcc, frontend, seed)
    # The deltas come last, or they would see how deep the dropped silence was.
    return kaldi.add_deltas(cepstra), kept


def cepstral_features(
    samples: np.ndarray, mfcc: MfccSettings, frontend: FrontendSettings, seed: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """`frame_features` without the deltas."""
    if frontend.drop_silence and kaldi.num_frames(len(samples), mfcc):
        cepstra, kept = _without_silence(samples, mfcc, frontend, seed)
    else:
        cepstra = kaldi.mfcc(samples, mfcc, seed)
        kept = np.ones(len(cepstra), bool)
    if frontend.subtract_mean and len(cepstra):
        mean = cepstra.mean(0, np.float64)
        # In a few seconds of speech the mean's shape is the voice's as much as the microphone's.
        mean[1:] *= frontend.shape_share
        cepstra -= mean.astype(np.float32)
    return cepstra, kept


def _without_silence(
    samples: np.ndarray, mfcc: MfccSettings, frontend: FrontendSettings, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    """The same frames wherever the speech lies in the recording: moving them changes labels.

    So silence is put around every recording, and the frames move by up to half a shift, until one
    starts at the highest sample.
    """
    shift = mfcc.window_shift
    added = math.ceil(mfcc.window_size / shift) + 1  # frames at each end
    late = (int(samples.argmax()) + shift // 2) % shift - shift // 2
    samples = np.pad(samples, (added * shift - late, added * shift + late))
    cepstra = kaldi.mfcc(samples, mfcc, seed)
    with_energy = replace(mfcc, use_energy=True, raw_energy=True, energy_floor=0.0)
    energy = (cepstra if mfcc == with_energy else kaldi.mfcc(samples, with_energy, seed))[:, 0]
    speech = np.flatnonzero(speech_frames(DECIBELS * energy, mfcc.frame_shift, frontend))
    # The outermost frames of speech may overhang the recording's ends, so they always go.
    kept = np.zeros(len(cepstra) - 2 * added, bool)
    kept[speech[added:-added] - added] = True
    if not kept.any():  # the speech is too brief to spare any
        kept[:] = True
    return cepstra[added:-added][kept], kept


def speech_frames(
    decibels: np.ndarray, frame_shift: float, settings: FrontendSettings
) -> np.ndarray:
    """Which frames are speech, from their energies: those near a vowel, unless they are faint."""
    half_click, level_rank, reach = (
        round(min(milliseconds / frame_shift, len(decibels) - 1))
        for milliseconds in (settings.click_length / 2, settings.level_length, settings.vowel_reach)
    )
    sustained = np.minimum(*least_beside(decibels, half_click))
    level = np.sort(sustained)[-1 - level_rank]
    faintest = level - settings.speech_range
    # Soft vowels are told from steady noise, which may be as loud, by the dips on both sides.
    height = sustained - np.maximum(*least_beside(sustained, reach))
    peaks = (height >= settings.vowel_range) & (sustained >= faintest)
    vowels = peaks | (sustained >= level - settings.vowel_range)
    far_from_vowels = np.minimum(*least_beside(~vowels, reach))
    return (decibels >= faintest) & ~far_from_vowels
