import json
import shutil
from itertools import groupby

import numpy as np
import pytest
import soundfile

import dbnivec as library
from dbnivec.errors import InputError
from tests.recipes.declarations import assert_tasks_need_only_their_inputs
from tests.recipes.running import TINY, dbnivec, rows, run, write_csv

SYSTEM = "ivector+dbn_top2"


@pytest.fixture(scope="module")
def work(voices, tmp_path_factory):
    work = tmp_path_factory.mktemp("export")
    (work / "tiny.toml").write_text(TINY)
    options = ["--corpus", write_csv(work / "c.csv", voices[::2]), "--config", work / "tiny.toml"]
    run("emotion_csv", work, *options, "--systems", "ivector", "--export", SYSTEM)
    return work


@pytest.fixture
def bundle(work, tmp_path):
    return shutil.copytree(work / "exp" / SYSTEM / "model", tmp_path / "moved")


def answers(*words, ok=True):
    lines = dbnivec("predict", "--format", "json", "--model", *words, ok=ok).splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")]


def test_a_folds_model_gives_evaluations_labels_and_scores(work):
    scored = [row for row in rows(work / f"exp/{SYSTEM}/predictions.tsv") if row["fold"] == "fold2"]
    found = {a["file"]: a for a in answers(work / f"exp/{SYSTEM}/fold2/model", work / "data/all")}
    assert len(scored) == 24
    for row in scored:
        answer = found[row["id"]]
        assert answer["label"] == row["hypothesis"]
        assert answer["scores"] == pytest.approx(
            {k: float(row[k]) for k in answer["scores"]}, abs=2e-5
        )


def test_each_task_reads_only_what_it_declares(work):
    assert "06_finetune_dbn.py" in assert_tasks_need_only_their_inputs(work, work)


def test_one_bad_file_costs_no_other_its_answer(bundle, voices, tmp_path):
    (tmp_path / "bad.wav").write_text("not audio")
    soundfile.write(tmp_path / "silent.wav", np.zeros(8000), 16000)
    files = [voices[1][0], tmp_path / "bad.wav", tmp_path / "silent.wav", voices[-2][0]]
    found = answers(bundle, *files, ok=False)
    assert [each["file"] for each in found] == list(map(str, files))
    assert [each.get("label") for each in found] == ["angry", None, "no speech", "sad"]
    assert "not audio" in found[1]["error"]
    header, row = dbnivec("predict", "--model", bundle, files[0]).splitlines()
    assert header.split() == ["file", "label", "angry", "happy", "neutral", "sad"]
    assert row.split()[1] == "angry"


def test_arrays_and_long_recordings(bundle, voices):
    model, path = library.load(bundle), voices[1][0]
    samples = soundfile.read(path, dtype="int16")[0]
    assert model.predict(samples) == model.predict(samples / 32768) == model.predict(path)
    assert sum(model.predict(path)["scores"].values()) == pytest.approx(1, abs=1e-4)
    sad = soundfile.read(voices[-2][0], dtype="int16")[0]
    long = np.concatenate([np.resize(samples, 64000), np.zeros(64000, "i2"), np.resize(sad, 64000)])
    windows = model.predict(long)["windows"]
    assert [label for label, _ in groupby(x["label"] for x in windows)] == [
        "angry",
        "no speech",
        "sad",
    ]


def test_bundles_that_cannot_be_read(bundle):
    about = json.loads((bundle / "model.json").read_text())
    assert about["held_out"]["ua"] > 60
    (bundle / "model.safetensors").write_bytes(b"\x80\x04cos\nsystem\n(S'true'\ntR.")
    with pytest.raises(InputError, match="safetensors"):
        library.load(bundle)
    (bundle / "model.json").write_text(json.dumps(about | {"format": 3}))
    with pytest.raises(InputError, match=r"format 3.*upgrade dbnivec"):
        library.load(bundle)
