"""The wheel, installed in a clean environment, far from the checkout."""

import json
import os
import sys

import pytest

from tests.conftest import ROOT
from tests.recipes.running import checked


@pytest.mark.skipif(
    "DBNIVEC_TEST_INSTALL" not in os.environ, reason="downloads packages: set DBNIVEC_TEST_INSTALL"
)
def test_a_new_recipe_and_predict_need_no_checkout(tmp_path):
    def call(*words):
        return checked(words, os.environ, cwd=tmp_path)

    call(sys.executable, "-m", "venv", "--without-pip", "env")
    install = sys.executable, "-m", "pip", "--python", "env", "install", "--quiet", "--no-compile"
    call(*install, "torch==2.13.0", ROOT)  # which builds the wheel
    call("env/bin/dbnivec", "new", "demo", "my recipe")
    options = "--systems", "ivector", "--export", "ivector", "--nj", "1"  # one job compiles
    assert "Table 1" in call("my recipe/run.sh", *options)

    def predict(model, *words):
        audio = "my recipe/emotion/corpus/voice1_sad_00.wav"
        return json.loads(
            call("env/bin/dbnivec", "predict", "--format=json", "--model", model, *words, audio)
        )

    assert predict("my recipe/emotion/exp/ivector/model")["label"] == "sad"
    assert sum(predict("emotion")["scores"].values()) == pytest.approx(1, abs=1e-3)
    assert len(predict("tone", "--exact-text", "--text", "a e yi o wu a")["syllables"]) == 6
