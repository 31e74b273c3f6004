"""A stored model must give the same answers for ever. Never remake these files.

Each bundle in format1/ and format2/ has the answers that it gave when it was written.
They are tiny models of the demo's synthetic speech, one for each kind of system that exports;
those named first_shipped are the models that 0.1.0 shipped. shipped/ follows today's models.
"""

import json
from pathlib import Path

import numpy as np
import pytest

import dbnivec

FOLDER = Path(__file__).parent
BUNDLES = sorted(path.parent for path in FOLDER.glob("format?/*_*/model.json"))


def hum():
    """A falling note and a rising one."""
    f0 = np.concatenate([np.linspace(190, 120, 4000), np.linspace(125, 170, 4000)])
    phase = 2 * np.pi * np.cumsum(f0) / 16000
    notes = sum(np.sin(k * phase) / k for k in range(1, 20)) * np.tile(np.hanning(4000), 2) ** 0.3
    return np.pad(0.1 * notes, 2400) + 5e-4 * np.sin(np.arange(12800) ** 2 / 7)


def answers(bundle, vowels=FOLDER / "synthetic_vowels.flac", syllables=None):
    model = dbnivec.load(bundle)
    if model.task == "emotion":
        return [model.predict(vowels)]
    syllables = syllables or (FOLDER / "synthetic_syllables.flac", "ma1 shu2 bi3 de5 du4")
    return model.predict(*syllables, exact_text=bundle == "tone")["syllables"]


def assert_as_recorded(found, record):
    """Answers may gain keys."""
    for now, then in zip(found, json.loads(record.read_text()), strict=True):
        assert now["scores"] == pytest.approx(then.pop("scores"), abs=1e-3)
        assert {key: now[key] for key in then} == then


@pytest.mark.parametrize("name", ["emotion", "tone"])
def test_a_shipped_model(name):
    assert_as_recorded(answers(name), FOLDER / f"shipped/{name}.json")


@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_a_stored_bundle(bundle, monkeypatch):
    if "pretrained" in json.loads((bundle / "model.json").read_text())["system"]:
        pytest.importorskip("transformers")
        monkeypatch.chdir(FOLDER)  # it names the folder encoder/, whose weights are random
    assert_as_recorded(answers(bundle), bundle / "answers.json")


@pytest.mark.parametrize("name", ["emotion", "tone"])
def test_the_earliest_bundles(name):
    bundle = FOLDER / "format1" / name
    assert_as_recorded(answers(bundle, hum(), (hum(), "ma ma")), bundle / "answers.json")
