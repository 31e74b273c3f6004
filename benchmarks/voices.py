"""Synthetic voices whose pitch is known: glottal pulses through formants, in Mandarin's tones."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

RATE = 16000
TONES = ((0.3, 0.3, 0.3), (-0.1, -0.1, 0.3), (-0.2, -0.5, -0.25), (0.45, 0.15, -0.35))  # octaves
VOWELS = ((800, 1200, 2600), (290, 2250, 3000), (320, 750, 2400), (500, 1300, 2500))  # formants


@dataclass(frozen=True)
class Voice:
    f0: float = 120
    snr: float = 30  # dB, against noise that falls by 6 dB an octave above 500 Hz
    creak: bool = False  # low pitch has irregular and alternately weak pulses
    leaps: bool = False  # every other syllable is an octave higher, with no break in voicing
    telephone: bool = False  # 300 to 3,400 Hz, so the fundamental is missing


VOICES = {
    "man, 120 Hz": Voice(),
    "low voice, 80 Hz": Voice(f0=80),
    "woman, 230 Hz": Voice(f0=230),
    "child, 380 Hz": Voice(f0=380),
    "man, noise at 0 dB": Voice(snr=0),
    "woman, noise at 0 dB": Voice(f0=230, snr=0),
    "creaky man": Voice(creak=True),
    "creaky woman": Voice(f0=210, creak=True),
    "octave leaps": Voice(leaps=True),
    "telephone band": Voice(telephone=True, snr=20),
}


def speak(voice: Voice, seed: int, syllables: int = 12) -> tuple[np.ndarray, np.ndarray]:
    """Samples on the 16-bit scale, and the true F0 at each sample: 0 where there is none."""
    rng = np.random.default_rng(seed)
    silence = np.zeros(RATE // 5)
    pieces = [(silence, silence)]
    for index in range(syllables):
        if not voice.leaps and rng.random() < 0.6:
            hiss = 0.2 * np.diff(rng.standard_normal(int(rng.uniform(0.04, 0.12) * RATE)))
            pieces.append((hiss, np.zeros_like(hiss)))
        time = np.linspace(0, 1, int(rng.uniform(0.12, 0.3) * RATE))
        octaves = np.polyval(np.polyfit([0, 0.5, 1], TONES[rng.integers(4)], 2), time)
        if voice.leaps:
            octaves = octaves / 4 + index % 2
        f0 = voice.f0 * 2**octaves
        pieces.append((_vowel(f0, voice.creak & (octaves < -0.25), rng), f0))
    samples, truth = np.concatenate([*pieces, (silence, silence)], axis=1)
    if voice.telephone:
        samples = signal.sosfilt(
            signal.butter(6, [300, 3400], "band", fs=RATE, output="sos"), samples
        )
    return add_noise(2000 * samples, voice.snr, rng), truth


def add_noise(samples: np.ndarray, snr: float, rng: np.random.Generator) -> np.ndarray:
    noise = signal.lfilter(*signal.butter(1, 500, fs=RATE), rng.standard_normal(len(samples)))
    return (samples + noise * samples.std() / noise.std() * 10 ** (-snr / 20)).astype(np.float32)


def _vowel(f0: np.ndarray, creaky: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    starts = np.flatnonzero(np.diff(np.floor(np.cumsum(f0) / RATE)))
    jitter = np.where(creaky[starts], 0.05, 0.004) * rng.standard_normal(len(starts))
    heights = np.where(creaky[starts] & (np.arange(len(starts)) % 2 == 0), 0.6, 1)
    times = starts + jitter * RATE / f0[starts]
    wave = heights @ np.sinc(np.arange(len(f0)) - times[:, None])
    wave = signal.lfilter([1, -1], np.poly([0.96, 0.96]), wave)  # the glottis and the lips
    for formant in VOWELS[rng.integers(len(VOWELS))]:
        pole = np.exp((2j * formant - 60 - formant / 20) * np.pi / RATE)
        wave = signal.lfilter([1], np.poly([pole, pole.conjugate()]), wave)
    loudness = rng.uniform(0.5, 1.5) * np.where(creaky, 0.5, 1)
    return wave / wave.std() * loudness * signal.windows.tukey(len(wave), 0.15)
