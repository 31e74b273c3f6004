"""Answers on synthetic audio that reaches the floors, limits and thresholds of the front ends.

A bundle holds a `version` in place of these constants, and clean speech does not notice most of
them. Each model gave its answers in awkward/ when it was made. Never remake those files,
but for tone.json when another model is shipped.
"""

from dataclasses import replace

import numpy as np
import pytest
import soundfile

import dbnivec
from tests.bundles.test_answers import FOLDER, assert_as_recorded

RATE = 16000
TEXT = "ma1 shu2 bi3 de5 du4"
VOWELS = soundfile.read(FOLDER / "synthetic_vowels.flac")[0]
SYLLABLES = soundfile.read(FOLDER / "synthetic_syllables.flac")[0]


def at_speed(wave, speed):
    return np.interp(np.arange(0, len(wave) - 1, speed), np.arange(len(wave)), wave)


def with_hiss(wave, share):
    return wave + share * wave.std() * np.sin(np.arange(len(wave)) ** 2 / 7)


def changed(wave):
    """Each change, and how many times over it holds the speech."""
    middle, peak = len(wave) // 2, abs(wave).argmax()
    yield with_hiss(wave, 1), 1
    yield with_hiss(np.convolve(wave, np.hanning(41) / 20), 0.02), 1  # muffled
    yield wave * np.geomspace(1, 0.01, len(wave)), 1
    yield np.insert(wave, middle, np.zeros(RATE // 10)), 1
    yield np.insert(wave, middle, np.zeros(RATE)), 1
    yield np.insert(wave / 20, 1000, wave[peak - 700 : peak + 700]), 1  # a burst before soft speech
    yield wave[4000:-3000], 1
    yield at_speed(wave, 0.4), 1
    yield at_speed(wave, 2.2), 1
    yield with_hiss(np.concatenate([wave, wave, at_speed(wave, 2.5) / 8]), 0.05), 3


def awkward_answers(model):
    if model.task == "tone":
        texts = ((x, " ".join([TEXT] * n)) for x, n in changed(SYLLABLES))
        answers = (model.predict(*each, exact_text=True) for each in texts)
        return [syllable for answer in answers for syllable in answer["syllables"]]
    peak = abs(VOWELS).argmax()
    waves = [wave for wave, _ in changed(VOWELS)] + [VOWELS[peak - 800 : peak + 800]]
    return [model.predict(wave) for wave in waves]


@pytest.mark.parametrize(
    "name",
    [
        "format2/first_shipped",
        "format1/tone_first_shipped",
        "format1/tone_pa_svm",
        "format1/emotion_dbn",
        "tone",
    ],
)
def test_answers_as_recorded(name):
    model = dbnivec.load(FOLDER / name if "/" in name else name)
    assert_as_recorded(awkward_answers(model), FOLDER / f"awkward/{name.split('/')[-1]}.json")


@pytest.mark.parametrize("system", [0, 1], ids=["ivector", "dbn"])
def test_an_exported_system_ignores_gain_and_leading_silence(system):
    fusion = dbnivec.load(FOLDER / "format2/emotion_fusion")
    model = replace(fusion, systems=(fusion.systems[system],))
    for wave in (VOWELS, SYLLABLES, at_speed(VOWELS, 0.7)):
        expected = model.predict(wave)
        for other in (wave / 4, np.pad(wave, (2 * RATE + 37, 0))):
            found = model.predict(other)
            assert found["label"] == expected["label"]
            assert found["scores"] == pytest.approx(expected["scores"], abs=1e-3)
