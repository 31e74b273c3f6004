"""From a few speakers, training examples of other voices, rooms and lengths."""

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
HIGH_VOICE = np.log2(200)  # in octaves; it is moved down where other voices are moved up
LONGEST_WORD = 4  # syllables, in an utterance that is a word said alone
CUTS = (2, 5)  # syllables. One cut from a sentence is too slurred to teach how it sounds alone
SPLIT_WORDS = 0.5  # the share of the words whose syllables are taken singly


def perturb_audio(
    samples: np.ndarray, rate: int, is_high: bool, rng: np.random.Generator
) -> tuple[np.ndarray, float]:
    """The audio at another speed, perhaps with echo and noise; and that speed."""
    import soxr
    from scipy.signal import lfilter, oaconvolve

    speed = float(np.exp(rng.uniform(*np.log(SPEEDS)) * (-1 if is_high else 1)))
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


def register(contours: Contours) -> np.ndarray:
    """For each syllable, its utterance's mean pitch in octaves."""
    return contours.utterance_mean(syllable_mean(contours.points, contours.points[..., OCTAVES]))


def cut(sizes: np.ndarray, share: float, longest: int, rng: np.random.Generator) -> np.ndarray:
    """The sizes after cutting each utterance to at most `longest`, `share` of the sentences to
    words, and some words to syllables."""
    pieces = []
    for size in sizes.tolist():
        least, most = (1, 1) if size <= LONGEST_WORD else CUTS
        if rng.random() >= (SPLIT_WORDS if size <= LONGEST_WORD else share):
            least = most = longest
        while size:
            piece = min(size, int(rng.integers(least, most + 1)), longest)
            if size - piece == 1 and 1 < piece < longest:  # or the last would be left alone
                piece += 1
            pieces.append(piece)
            size -= piece
    return np.array(pieces)


def at_other_tempos(
    contours: Contours, are_words: np.ndarray, rng: np.random.Generator
) -> Contours:
    """What was cut from a sentence is slowed as a word alone would be. Real words are hurried."""
    sizes, count = contours.sizes, len(contours.sizes)
    slower = rng.random(count) / sizes + 0.7 * rng.random(count) * (sizes <= LONGEST_WORD)
    doublings = np.where(are_words, rng.uniform(-0.6, 0.2, count), slower)
    return contours._replace(seconds=contours.seconds * contours.per_syllable(2**doublings))


def vary_voices(contours: Contours, rng: np.random.Generator) -> Contours:
    """Each utterance in another register, pitch range, tempo and dynamic range."""
    points, count = contours.points.astype(np.float32), len(contours.sizes)

    def factor(deviation: float) -> np.ndarray:
        return contours.per_syllable(rng.lognormal(0, deviation, count))[:, None]

    level = register(contours)[:, None]
    other_sex = np.where(level[contours.starts, 0] > HIGH_VOICE, -FEMALE_SHIFT, FEMALE_SHIFT)
    shifts = other_sex * (rng.random(count) < 0.4) + rng.normal(-0.05, 0.1, count)
    moved = level + contours.per_syllable(shifts)[:, None]
    points[..., OCTAVES] = moved + factor(0.25) * (points[..., OCTAVES] - level)
    points[..., ENERGY] *= factor(0.15)
    points[..., CEPSTRA] -= contours.utterance_mean(points[..., CEPSTRA].mean(axis=1))[:, None]
    _mask_and_add_noise(points, contours.per_syllable(rng.random(count) > 0.1), rng)
    return contours._replace(points=points, seconds=contours.seconds * factor(0.15)[:, 0])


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
