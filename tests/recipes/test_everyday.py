"""The recipe of the shipped emotion models, on synthetic voices and a random encoder."""

import json
import shutil

import numpy as np
import pytest
import soundfile

import dbnivec as library
from dbnivec.kaldi.lists import read_list
from tests.emotion.encoders import save_whisper
from tests.recipes.running import ENV, checked, dbnivec, write_csv

CODES = {"angry": ("ANG", "W"), "happy": ("HAP", "F"), "neutral": ("NEU", "N"), "sad": ("SAD", "T")}


def plant(folder, voices):
    """Each synthetic voice stands for one corpus, and each of four clips for a language."""
    for name in "cremad", "emodb", "banglaser", "indowave", "commonvoice_world", "noise/esc10":
        (folder / name).mkdir(parents=True)
    own = {name: [x for x in voices[::4] if x[1] == name] for name in {x[1] for x in voices}}
    for take, (path, _, label) in enumerate(own["voice1"]):
        shutil.copy(path, folder / f"cremad/1001_AB{chr(65 + take)}_{CODES[label][0]}_XX.wav")
    for take, (path, _, label) in enumerate(own["voice2"]):
        shutil.copy(path, folder / f"emodb/03a{take:02d}{CODES[label][1]}a.wav")
    write_csv(folder / "banglaser/labels.csv", own["voice3"])
    write_csv(folder / "indowave/labels.csv", own["voice4"])
    read = [path for path, _, label in voices[1::4] if label == "neutral"]
    lines = [(path, number, "abcd"[number % 4]) for number, path in enumerate(read)]
    write_csv(folder / "commonvoice_world/list.csv", lines, "path,speaker,language")
    hiss = np.random.default_rng(0).normal(0, 0.1, 8000)
    soundfile.write(folder / "noise/esc10/hiss.wav", hiss, 16000)
    return folder


def test_one_command_makes_both_models_and_each_fold_leaves_a_corpus_out(voices, tmp_path):
    pytest.importorskip("transformers")
    corpora, encoder = plant(tmp_path / "corpora", voices), save_whisper(tmp_path / "encoder")
    dbnivec("new", "everyday", work := tmp_path / "recipe")
    script, step = work / "run.sh", "shrink_encoder.py"
    script.write_text(script.read_text().replace(step, f"{step} --model {encoder}"))
    (work / "conf/emotion.toml").write_text(f"encoder.model = {json.dumps(encoder)}")
    checked([script, "--corpus", corpora, "--nj", "1"], ENV)

    def trained_on(fold):
        return set(read_list(work / f"data/folds/{fold}/train/utt2spk").values())

    assert trained_on("all") - trained_on("fold-emodb") == {"emodb-03"}
    assert trained_on("all") - trained_on("fold-reading2") == {"reading-b", "reading-d"}
    unseen = [each for each in voices[2::4] if each[1] == "voice2"]
    for name in ("emotion/model", "emotion/fold-emodb/model", "emotion-large/model"):
        model = library.load(work / "exp" / name)
        assert np.mean([model.predict(path)["label"] == label for path, _, label in unseen]) > 0.4
