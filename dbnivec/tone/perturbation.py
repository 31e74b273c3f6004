"""Other voices, rooms and noises for the aligner's network, made from MFCCs alone.

The cepstra give back a smooth mel spectrum, in which warping, echo and noise are simple.
"""

import numpy as np

from dbnivec.features.mfcc import MfccSettings, liftered_dct, mel_filters

WARPS = (0.9, 1.25)  # of the formants: a woman's are about a sixth above a man's
SNRS = (2.0, 25.0)  # dB
DECAYS = (0.6, 0.85)  # of an echo's power, from one frame to the next
TELEPHONE = (250, 3600)  # Hz


class Perturber:
    def __init__(self, framing: MfccSettings, rng: np.random.Generator) -> None:
        self.rng, self.filters = rng, mel_filters(framing)
        self.dct = liftered_dct(framing)[:, 1:]
        self.inverse_dct = np.linalg.pinv(self.dct)
        turns = (np.arange(self.filters.shape[1]) + 0.5) / framing.fft_size
        self.hertz = turns * framing.sample_frequency
        self.emphasis = abs(1 - framing.preemphasis_coefficient * np.exp(2j * np.pi * turns)) ** 2
        self.widths = self.filters.sum(axis=1)
        self.centres = self.filters @ self.hertz / self.widths
        self.energy_weights = self.widths / (self.filters @ self.emphasis)  # undo the emphasis

    def __call__(self, mfccs: np.ndarray) -> np.ndarray:
        """From and to frames x cepstra, of which the first is log energy."""
        power = np.exp(mfccs[:, 1:] @ (self.inverse_dct @ self._warp()))
        power *= (np.exp(mfccs[:, 0]) / (power @ self.energy_weights))[:, None]
        if self.rng.random() < 0.25:
            power += self._echo(power)
        if self.rng.random() < 0.5:
            snr = 10 ** (self.rng.uniform(*SNRS) / 10)
            noise = self.noise(len(power), slope=self.rng.choice([0, 0, 1, 2]))
            power += noise * (power @ self.energy_weights).mean() / snr
        if self.rng.random() < 0.1:
            power *= np.where(
                (TELEPHONE[0] < self.centres) & (self.centres < TELEPHONE[1]), 1, 1e-3
            )
        return np.column_stack([np.log(power @ self.energy_weights), np.log(power) @ self.dct])

    def _warp(self) -> np.ndarray:
        """mel bins x mel bins, which interpolates the spectrum at other frequencies."""
        sources = self.centres / self.rng.uniform(*WARPS)
        return np.array([np.interp(sources, self.centres, row) for row in np.eye(len(sources))])

    def _echo(self, power: np.ndarray) -> np.ndarray:
        from scipy.signal import lfilter

        decay = self.rng.uniform(*DECAYS)
        return lfilter([0, (1 - decay) * self.rng.uniform(0.05, 0.6)], [1, -decay], power, axis=0)

    def noise(self, count: int, slope: float) -> np.ndarray:
        """frames x mel bins of unit energy: white at slope 0, and brown at 2."""
        colour = self.filters @ (self.emphasis / (self.hertz + 100) ** slope)
        flicker = self.rng.standard_normal((count, len(colour)), np.float32) / np.sqrt(self.widths)
        return colour / (colour @ self.energy_weights) * np.exp(flicker)
