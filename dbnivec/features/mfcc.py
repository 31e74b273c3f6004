"""Kaldi's MFCCs (`compute-mfcc-feats`) and their derivatives (`add-deltas`)."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from dbnivec.errors import InputError
from dbnivec.settings import setting

WINDOWS = ("povey", "hamming", "hanning", "sine", "blackman", "rectangular")
LEAST_ENERGY = float(np.finfo(np.float32).eps)  # Kaldi's floor under every logarithm
MAX_FRAME_SAMPLES = 2**16


@dataclass(frozen=True)
class MfccSettings:
    """The options of `mfcc.conf`. The defaults are Kaldi's, but for dither and resampling."""

    sample_frequency: float = setting(16000.0, "audio is resampled to this rate, in Hz", least=1)
    allow_downsample: bool = setting(True, "always true; accepted because mfcc.conf files set it")
    allow_upsample: bool = setting(True, "always true; accepted because mfcc.conf files set it")
    frame_length: float = setting(25.0, "in milliseconds")
    frame_shift: float = setting(10.0, "in milliseconds")
    snip_edges: bool = setting(True, "keep only whole frames; false mirrors the ends")
    dither: float = setting(0.0, "standard deviation of seeded noise, on the 16-bit scale")
    remove_dc_offset: bool = setting(True, "subtract each frame's mean")
    preemphasis_coefficient: float = setting(0.97, "from 0 to 1")
    window_type: str = setting("povey", ", ".join(WINDOWS), choices=WINDOWS)
    blackman_coeff: float = setting(0.42, "constant term of the Blackman window")
    num_mel_bins: int = setting(23, "triangular filters", least=3)
    low_freq: float = setting(20.0, "lower edge of the filters, in Hz")
    high_freq: float = setting(0.0, "upper edge; 0 or less counts from Nyquist", least=-np.inf)
    num_ceps: int = setting(13, "cepstra, including C0 or energy", least=1)
    cepstral_lifter: float = setting(22.0, "0 turns liftering off")
    use_energy: bool = setting(True, "column 0 is log energy, not C0")
    raw_energy: bool = setting(True, "measure energy before pre-emphasis and windowing")
    energy_floor: float = setting(0.0, "floor on the energy, before the logarithm")

    def __post_init__(self) -> None:
        nyquist = self.sample_frequency / 2
        if not (self.allow_downsample and self.allow_upsample):
            raise InputError("audio is always resampled; remove allow_downsample, allow_upsample")
        if not (
            4 <= self.window_size <= MAX_FRAME_SAMPLES
            and 1 <= self.window_shift <= MAX_FRAME_SAMPLES
        ):
            raise InputError(
                f"frame_length and frame_shift give {self.window_size} and {self.window_shift} "
                f"samples, too few or over {MAX_FRAME_SAMPLES}; give both in milliseconds"
            )
        if not self.low_freq < self.upper_edge <= nyquist:
            raise InputError(
                f"low_freq and high_freq give the band {self.low_freq:g} to {self.upper_edge:g} "
                f"Hz; choose one within 0 to {nyquist:g} Hz"
            )
        if self.num_ceps > self.num_mel_bins:
            raise InputError(f"num_ceps must be at most num_mel_bins, {self.num_mel_bins}")
        if self.preemphasis_coefficient > 1:
            raise InputError("preemphasis_coefficient must be at most 1")
        if self.num_mel_bins > self.fft_size or not mel_filters(self).any(axis=1).all():
            raise InputError(
                f"some of {self.num_mel_bins} mel bins hold no frequency of a {self.fft_size}-"
                "point FFT; lower num_mel_bins or raise frame_length"
            )

    @property
    def window_size(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_length)

    @property
    def window_shift(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_shift)

    @property
    def fft_size(self) -> int:
        return 1 << (self.window_size - 1).bit_length()

    @property
    def upper_edge(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_frequency / 2 + self.high_freq


def num_frames(num_samples: int, settings: MfccSettings) -> int:
    """How many rows `mfcc` returns."""
    size, shift = settings.window_size, settings.window_shift
    if settings.snip_edges:
        return max(0, 1 + (num_samples - size) // shift)
    return (num_samples + shift // 2) // shift


def mfcc(samples: np.ndarray, settings: MfccSettings, seed: int = 0) -> np.ndarray:
    """frames x cepstra, from mono samples on the 16-bit scale. `seed` is for the dither."""
    from dbnivec.kernels.mfcc import mel_energies

    count = num_frames(len(samples), settings)
    if count == 0:
        return np.zeros((0, settings.num_ceps), np.float32)
    samples = np.ascontiguousarray(samples, np.float32)
    if settings.dither:
        noise = np.random.default_rng(seed).standard_normal(len(samples), np.float32)
        samples = samples + settings.dither * noise
    if not settings.snip_edges:
        samples = _mirror_ends(samples, count, settings)
    framing = settings.window_shift, settings.remove_dc_offset, settings.preemphasis_coefficient
    energies = mel_energies(samples, count, *framing, window(settings), mel_filters(settings))
    mels, energy = energies[:-2].T, energies[-2 if settings.raw_energy else -1]
    cepstra = np.log(np.maximum(mels, LEAST_ENERGY)) @ liftered_dct(settings)
    if settings.use_energy:
        cepstra[:, 0] = np.log(np.maximum(energy, max(LEAST_ENERGY, settings.energy_floor)))
    return cepstra


def add_deltas(feats: np.ndarray) -> np.ndarray:
    """frames x 3D: the features, then their first and second derivatives over +-2 frames."""
    # As in Kaldi, the features' end frames are repeated, not the first derivative's.
    padded = np.concatenate([feats[:1]] * 4 + [feats] + [feats[-1:]] * 4)
    first = _slope(padded)
    return np.concatenate([feats, first[2:-2], _slope(first)], axis=1)


def _slope(rows: np.ndarray) -> np.ndarray:
    """The least-squares slope through each five rows: four rows fewer."""
    return 0.1 * (rows[3:-1] - rows[1:-3]) + 0.2 * (rows[4:] - rows[:-4])


def _mirror_ends(samples: np.ndarray, count: int, settings: MfccSettings) -> np.ndarray:
    """Extend the signal so that frame t is centred on (t + 1/2) shifts."""
    size, shift = settings.window_size, settings.window_shift
    start = size + shift // 2 - size // 2
    return np.pad(samples, size, mode="symmetric")[start : start + (count - 1) * shift + size]


@cache
def window(settings: MfccSettings) -> np.ndarray:
    """The taper of one frame."""
    angle = np.linspace(0, 2 * np.pi, settings.window_size)
    hann = 0.5 - 0.5 * np.cos(angle)
    shapes = {
        "povey": hann**0.85,
        "hamming": 0.54 - 0.46 * np.cos(angle),
        "hanning": hann,
        "sine": np.sin(angle / 2),
        "blackman": hann + (0.5 - np.float32(settings.blackman_coeff)) * (np.cos(2 * angle) - 1),
        "rectangular": np.ones_like(angle),
    }
    return shapes[settings.window_type].astype(np.float32)


@cache
def mel_filters(settings: MfccSettings) -> np.ndarray:
    """mel bins x FFT bins below Nyquist: triangles, evenly spaced on the mel scale."""
    mels = _mel(np.arange(settings.fft_size // 2) * settings.sample_frequency / settings.fft_size)
    low, high = _mel(np.array([settings.low_freq, settings.upper_edge]))
    width = (high - low) / (settings.num_mel_bins + 1)
    edges = low + width * np.arange(settings.num_mel_bins + 2, dtype=np.float32)[:, None]
    left, peak, right = edges[:-2], edges[1:-1], edges[2:]
    return np.maximum(0, np.minimum((mels - left) / (peak - left), (right - mels) / (right - peak)))


def _mel(hertz: np.ndarray) -> np.ndarray:
    """Rounded to float32 where Kaldi rounds: a filter's smallest weights depend on it."""
    return 1127 * np.log(1 + hertz.astype(np.float32) / 700, dtype=np.float64).astype(np.float32)


@cache
def liftered_dct(settings: MfccSettings) -> np.ndarray:
    """mel bins x cepstra: the orthonormal DCT-II, times the lifter."""
    bins, lifter = settings.num_mel_bins, settings.cepstral_lifter
    order = np.arange(settings.num_ceps)
    dct = np.sqrt(2 / bins) * np.cos(np.pi / bins * np.outer(np.arange(bins) + 0.5, order))
    dct[:, 0] = np.sqrt(1 / bins)
    if lifter:
        dct *= 1 + lifter / 2 * np.sin(np.pi * order / lifter)
    return dct.astype(np.float32)
