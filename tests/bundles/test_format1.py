"""Bundles that format 1 wrote must give the same answers for ever. Never remake these files.

They are tiny models of the demo's synthetic speech, and between them hold the papers' model types.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import dbnivec

FOLDER = Path(__file__).parent / "format1"


def hum():
    """A falling note and a rising one."""
    f0 = np.concatenate([np.linspace(190, 120, 4000), np.linspace(125, 170, 4000)])
    phase = 2 * np.pi * np.cumsum(f0) / 16000
    notes = sum(np.sin(k * phase) / k for k in range(1, 20)) * np.tile(np.hanning(4000), 2) ** 0.3
    return np.pad(0.1 * notes, 2400) + 5e-4 * np.sin(np.arange(12800) ** 2 / 7)


def answers(name):
    model = dbnivec.load(FOLDER / name)
    return model.predict(hum(), "ma ma")["syllables"] if name == "tone" else [model.predict(hum())]


@pytest.mark.parametrize("name", ["emotion", "tone"])
def test_answers_as_when_it_was_written(name):
    expected = json.loads((FOLDER / name / "answers.json").read_text())
    for found, then in zip(answers(name), expected, strict=True):
        assert found.pop("scores") == pytest.approx(then.pop("scores"), abs=1e-3)
        assert found == then
