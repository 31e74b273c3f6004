"""From a few men reading sentences, training examples of other voices, rooms and lengths."""

import numpy as np

from dbnivec.tone.best.contours import (
    CEPSTRA,
    ENERGY,
    OCTAVES,
    POINTS,
    VOICING,
    Contours,
    syllable_mean,
)

SPEEDS = (0.88, 1.3)  # faster audio has higher pitch and formants, like a shorter vocal tract
FEMALE_SHIFT = 0.85  # octaves from a man's usual pitch to a woman's
LONGEST_CUT = 5  # syllables


def perturb_audio(
    samples: np.ndarray, rate: int, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The audio at another speed, perhaps with echo and noise; and that speed."""
    import soxr
    from scipy.signal import lfilter, oaconvolve

    speed = float(np.exp(rng.uniform(*np.log(SPEEDS))))
    samples = soxr.resample(samples, rate * speed, rate, "QQ")
    if rng.random() < 0.3:
        samples = oaconvolve(samples, _room_response(rate, rng))[: len(samples)]
    if rng.random() < 0.6:
        white = rng.random(len(samples), np.float32) - 0.5
        colour = np.array([[1, 0], [1, -rng.choice([0, 0.8, 0.97])]], np.float32)
        noise = lfilter(*colour, white)
        samples = samples + noise * (samples.std() / noise.std() * 10 ** -rng.uniform(0.4, 1.5))
    return samples, speed


def _room_response(rate: int, rng: np.random.Generator) -> np.ndarray:
    """An impulse response: the direct sound, then noise that dies away."""
    seconds = np.arange(rate // 4) / rate
    response = rng.standard_normal(len(seconds)) * 1000 ** (-seconds / rng.uniform(0.15, 0.6))
    response *= rng.uniform(0.2, 0.9) / np.linalg.norm(response)
    response[0] = 1
    return response.astype(np.float32)


def jitter(spans: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Boundaries about a frame off, as another aligner might place them."""
    errors = rng.standard_normal(len(spans) + 1)
    return spans + np.column_stack([errors[:-1], errors[1:]])


def cut(sizes: np.ndarray, share: float, longest: int, rng: np.random.Generator) -> np.ndarray:
    """The sizes after cutting each utterance to at most `longest`, and `share` of them to words."""
    pieces = []
    for size in sizes.tolist():
        to_words = rng.random() < share
        while size:
            pieces.append(min(size, int(rng.integers(LONGEST_CUT)) + 1 if to_words else longest))
            size -= pieces[-1]
    return np.array(pieces)


def vary_voices(contours: Contours, rng: np.random.Generator) -> Contours:
    """Each utterance in another register, pitch range, tempo and dynamic range."""
    points, count = contours.points.astype(np.float32), len(contours.sizes)

    def factor(deviation: float) -> np.ndarray:
        return contours.per_syllable(rng.lognormal(0, deviation, count))[:, None]

    level = contours.utterance_mean(syllable_mean(points, points[..., OCTAVES]))[:, None]
    shifts = FEMALE_SHIFT * (rng.random(count) < 0.4) + rng.normal(-0.05, 0.1, count)
    register = contours.per_syllable(shifts)
    points[..., OCTAVES] = level + register[:, None] + factor(0.25) * (points[..., OCTAVES] - level)
    points[..., ENERGY] *= factor(0.15)
    points[..., CEPSTRA] -= contours.utterance_mean(points[..., CEPSTRA].mean(axis=1))[:, None]
    _mask_and_add_noise(points, contours.per_syllable(rng.random(count) > 0.1), rng)
    # A word said alone is slower than the same word in a sentence.
    slower = contours.per_syllable(2 ** (rng.random(count) / contours.sizes))
    return contours._replace(points=points, seconds=contours.seconds * slower * factor(0.15)[:, 0])


def _mask_and_add_noise(
    points: np.ndarray, with_cepstra: np.ndarray, rng: np.random.Generator
) -> None:
    """In place, and enough that no sentence can be memorised.

    Only the syllables `with_cepstra` keep them, so the network cannot get by on knowing words.
    """
    count, _, width = points[..., CEPSTRA].shape
    kept_syllables = with_cepstra * (rng.random(count) > 0.15)
    kept = kept_syllables[:, None] * (rng.random((count, width)) > 0.15)
    points[..., CEPSTRA] += rng.normal(0, 5, (count, 1, width)).astype(np.float32)
    points[..., CEPSTRA] *= kept[:, None].astype(np.float32)
    tilt = np.linspace(-1, 1, POINTS)
    for channel, deviation in ((OCTAVES, 0.015), (ENERGY, 0.3)):
        offset, slope = rng.normal(0, deviation, (2, count, 1))
        points[..., channel] += offset + slope * tilt
    points[..., VOICING] **= rng.lognormal(0, 0.3, (count, 1))
    masked = abs(np.arange(POINTS) - rng.uniform(-POINTS, 2 * POINTS, (count, 1))) < 2
    points[..., VOICING] *= ~masked
