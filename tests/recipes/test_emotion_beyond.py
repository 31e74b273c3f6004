"""The systems `best` and `pretrained`, through a recipe and `predict`."""

import json
import shutil
import sys

import pytest

from dbnivec.emotion import systems
from dbnivec.storage.bundle import SHIPPED
from tests.emotion.encoders import save_whisper
from tests.recipes.declarations import assert_tasks_need_only_their_inputs
from tests.recipes.running import ENV, checked, dbnivec, results, rows, run, write_csv

SMALL = "best = {network = {channels = 16, epochs = 3, batch_size = 8}, ubm = {num_gauss = 4}}\n"


def two_speakers(voices, folder):
    chosen = [each for each in voices[::3] if each[1] in ("voice1", "voice2")]
    lines = [(shutil.copy(path, folder), *rest) for path, *rest in chosen]
    (folder / "small.toml").write_text(SMALL)
    return ["--corpus", write_csv(folder / "c.csv", lines), "--config", folder / "small.toml"]


def assert_predict_agrees(work, system):
    scored = [row for row in rows(work / f"exp/{system}/predictions.tsv") if row["fold"] == "fold2"]
    model = work / f"exp/{system}/fold2/model"
    lines = dbnivec("predict", "--format=json", "--model", model, work / "data/all").splitlines()
    answers = {answer["file"]: answer["scores"] for answer in map(json.loads, lines)}
    assert len(scored) == 16
    for row in scored:
        expected = {name: float(row[name]) for name in answers[row["id"]]}
        assert answers[row["id"]] == pytest.approx(expected, abs=2e-5)


def test_best_and_its_perturbed_copies_stay_inside_the_fold(voices, tmp_path):
    options = [*two_speakers(voices, tmp_path), "--systems", "best", "--nj", 1]
    run("emotion_csv", tmp_path, *options, "--export", "best")
    assert results(tmp_path)["scored"] == len(rows(tmp_path / "exp/best/predictions.tsv")) == 32
    assert results(tmp_path)["systems"]["best"]["ua"] > 70
    assert_predict_agrees(tmp_path, "best")
    assert "09_train_network.py" in assert_tasks_need_only_their_inputs(tmp_path, tmp_path)

    def models():
        files = [*tmp_path.glob("exp/best/fold?/*.net"), *tmp_path.glob("exp/best/fold?/*.svm")]
        return {path: path.read_bytes() for path in files}

    before = models()
    shutil.copy(voices[1][0], tmp_path / voices[0][0].name)  # voice1, whom fold1 only tests
    run("emotion_csv", tmp_path, *options, "--stage", 2)  # trains every fold again
    changed = [path.parent.name for path, model in models().items() if model != before[path]]
    assert changed == ["fold2"] * 3


def test_pretrained_fuses_and_exports_at_another_sample_rate(voices, tmp_path):
    pytest.importorskip("transformers")
    options, encoder = two_speakers(voices, tmp_path), save_whisper(tmp_path / "encoder")
    extra = f"encoder.model = {json.dumps(encoder)}\nmfcc.sample_frequency = 8000\n"
    extra += "detector.enabled = false\n"  # the synthetic fricatives lie above 4 kHz
    (tmp_path / "small.toml").write_text(SMALL + extra)
    system = "best+pretrained"
    run("emotion_csv", tmp_path, *options, "--systems", system, "--export", system, "--nj", 1)
    assert results(tmp_path)["systems"]["pretrained"]["ua"] > 40
    assert_predict_agrees(tmp_path, system)


def test_without_the_extra(voices, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['transformers'] = None")
    options = [*two_speakers(voices, tmp_path), "--systems", "best+pretrained"]
    work, env = tmp_path / "work", {"PYTHONPATH": str(tmp_path)}
    assert "dbnivec[pretrained]" in run("emotion_csv", work, *options, env=env, ok=False)
    assert not work.exists()
    predict = [sys.executable, "-m", "dbnivec", "predict", "--model=emotion-large", voices[0][0]]
    assert "dbnivec[pretrained]" in checked(predict, ENV | env, ok=False)
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert systems.all_systems() == [*systems.PAPER, "best"]


def test_the_shipped_model_is_small_and_needs_neither_torch_nor_sklearn(voices):
    script = (
        "import dbnivec, sys; print(dbnivec.load('emotion').predict(sys.argv[1]), *sys.modules)"
    )
    words = checked([sys.executable, "-c", script, voices[0][0]], ENV).split()
    assert "'neutral':" in words
    assert not {"torch", "sklearn", "transformers"} & set(words)
    assert sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 15e6
