"""Runs the commands of docs/own-data.md on synthetic speech."""

import os
import re
import shutil
import sys
from pathlib import Path

from dbnivec.kaldi.lists import read_list
from tests.conftest import ROOT
from tests.recipes.running import checked, write_csv


def test_from_a_spreadsheet_to_predictions(voices, tmp_path):
    write_csv(tmp_path / "recordings.csv", voices[:96:3])
    (tmp_path / "new_audio").mkdir()
    shutil.copy(voices[93][0], tmp_path / "new_audio")
    shutil.copy(voices[93][0], tmp_path / "nihao.wav")
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    blocks = re.findall(
        r"```(sh|python)\n(.*?)```", (ROOT / "docs/own-data.md").read_text("utf-8"), re.S
    )
    study = tmp_path / "study/data/all"
    shells = {"sh": ["bash", "-e"], "python": [sys.executable]}
    train, shipped, scored, adapted, _, python, estimator = [
        checked([*shells[kind], "-c", code], env, cwd=tmp_path) for kind, code in blocks
    ]
    assert re.search(r"new_audio/voice2_sad_09.wav +sad", train)
    assert "file\tstart\tend\tlabel" in shipped
    assert "hao" in (tmp_path / "grids/nihao.TextGrid").read_text("utf-8")
    assert (tmp_path / "pictures/nihao.png").read_bytes().startswith(b"\x89PNG")
    assert "32 utterances scored" in scored and (tmp_path / "scores/report.html").is_file()
    assert "on held-out speakers" in adapted and (tmp_path / "adapted/model.json").is_file()
    assert read_list(tmp_path / "vectors.scp").keys() == read_list(study / "utt2spk").keys()
    assert python.startswith("sad\n") and python.endswith("(2, 640)\n")
    assert estimator == "(32, 10)\n"
