"""`dbnivec.load(...)`, with the shipped models and synthetic speech."""

import json
import sys
from dataclasses import replace

import numpy as np
import pytest

import dbnivec
from dbnivec import audio
from dbnivec.features.speech import SpeechDetector
from tests.bundles.test_answers import FOLDER, hum
from tests.kaldi.test_channels import horn, turns
from tests.kaldi.tools import save
from tests.recipes.mandarin import SENTENCES, record
from tests.recipes.running import ENV, checked


def test_predict_gives_the_commands_object_for_a_call(command, tmp_path):
    parties = turns(*(audio.load(record(tmp_path / "x.wav", SENTENCES[n], 4 * n)) for n in (0, 1)))
    save("call.wav", call := np.stack(parties, axis=1).astype(np.int16))
    printed = json.loads(command("predict", "--model=emotion", "--format=json", "call.wav"))
    model = dbnivec.load("emotion")
    assert printed.pop("file") and len(printed["channels"]) == 2
    assert model.predict("call.wav") == model.predict(call) == printed
    assert {"channel": 1} | model.predict(call, channel=1) == printed["channels"][1]
    assert "--channel" in command("embed", "--model=emotion", "call.wav", "ark:x.ark")
    save("horn.wav", np.stack([call[:, 0], 3000 * horn(len(call))], axis=1).astype(np.int16))
    assert "--channel" not in command("embed", "--model=emotion", "horn.wav", "ark:x.ark")


@pytest.mark.parametrize("words", [["emotion"], ["tone", "--exact-text", "--text=妈熟比的度"]])
def test_predict_imports_nothing_of_the_recipes(words):
    script = "import sys; from dbnivec.cli import main; main(sys.argv[1:]); print(*sys.modules)"
    words = "predict", "--model", *words, FOLDER / "synthetic_syllables.flac"
    modules = checked([sys.executable, "-c", script, *words], ENV).split()
    unwanted = "jobs", "evaluation", "corpus.folds", "pipeline.step", "models.adaptation"
    assert "dbnivec.storage.bundle" in modules
    assert not {f"dbnivec.{name}" for name in unwanted} & set(modules)


def takes_any_sound():
    return replace(dbnivec.load("tone"), detector=SpeechDetector(enabled=False))


def test_a_syllable_has_its_character_and_its_f0():
    model = takes_any_sound()
    found = model.predict(hum(), "骂麻")["syllables"]
    assert [each["character"] for each in found] == ["骂", "麻"]
    assert [each["character"] for each in model.predict(hum(), "ma ma")["syllables"]] == [None] * 2
    for each in found:
        times = np.linspace(each["start"], each["end"] - 0.01, 10) + 0.0125  # frames' centres
        hummed = np.interp(times, [0.15, 0.4, 0.4001, 0.65], [190, 120, 125, 170])
        assert each["f0"][1:-1] == pytest.approx(hummed[1:-1], rel=0.04)


def test_f0_is_null_where_a_syllable_is_unvoiced():
    hiss = np.random.default_rng(0).normal(0, 0.03, 2400)
    samples = np.concatenate([hum()[:2400], np.diff(hiss), hum()[2400:6400], hum()[-2400:]])
    (found,) = takes_any_sound().predict(samples, "sha4")["syllables"]
    assert found["f0"][:2] == [None, None] and all(120 < x < 190 for x in found["f0"][5:9])
