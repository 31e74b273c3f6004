"""`evaluate` and `embed` on a fold's bundle give what the recipe found for that fold."""

from itertools import product

import kaldiio
import numpy as np
import pytest

from tests.recipes import mandarin
from tests.recipes.running import dbnivec, results, rows, run, write_csv


def assert_same_predictions(ours, theirs):
    assert len(ours) == len(theirs) > 0
    for our, their in zip(ours, theirs, strict=True):
        texts = ("id", "reference", "hypothesis")
        assert [our[key] for key in texts] == [their[key] for key in texts]
        for name in list(our)[4:]:
            assert float(our[name]) == pytest.approx(float(their[name]), abs=2e-5)


def test_emotions(voices, tiny, tmp_path):
    lines = [x for x in voices[::3] if x[1] != "voice1" or x[2] != "sad"]  # a fold lacks a class
    sheet, exp, out = write_csv(tmp_path / "a.csv", lines), tmp_path / "exp", tmp_path / "out"
    options = "--corpus", sheet, "--config", tiny, "--systems", "ivector", "--nj", 1
    run("emotion_csv", tmp_path, *options, "--export", "ivector")
    theirs = [x for x in rows(exp / "ivector/predictions.tsv") if x["id"].startswith("voice1")]
    fold = theirs[0]["fold"]
    model, test = f"--model={exp}/ivector/{fold}/model", tmp_path / f"data/folds/{fold}/test"
    printed = dbnivec("evaluate", model, "--out", out, test)
    assert "The set lacks sad" in printed and "training corpus" not in printed
    assert_same_predictions(rows(out / "predictions.tsv"), theirs)
    assert "training corpus" in dbnivec("evaluate", model, "--out", out, test.with_name("train"))

    dbnivec("embed", model, sheet, f"ark,scp:{out}/x.ark,{out}/x.scp")
    ours = kaldiio.load_scp(f"{out}/x.scp")
    for part in ("train", "test"):
        for key, ivector in kaldiio.load_scp(f"{exp}/ivector/{fold}/ivectors_{part}.scp").items():
            np.testing.assert_allclose(ours[key], ivector, atol=1e-3)


def test_tones(tmp_path):
    lines = [
        [mandarin.record(tmp_path / f"{n}{i}.wav", text, n), n, text, ["train", "test"][n == 2]]
        for n, (i, text) in product(range(3), enumerate(mandarin.SENTENCES))
    ]
    sheet = write_csv(tmp_path / "a.csv", lines, "path,speaker,text,split")
    (tiny := tmp_path / "tiny.toml").write_text(mandarin.TINY)
    options = "--corpus", sheet, "--config", tiny, "--systems", "p_svm", "--nj", 1
    run("tone_csv", tmp_path, *options, "--export", "p_svm")
    model, out = f"--model={tmp_path}/exp/p_svm/test/model", tmp_path / "again"
    for data in (tmp_path / "data/folds/test/test", sheet):
        assert "training corpus" not in dbnivec("evaluate", model, "--out", out / "exp", data)
        theirs = rows(tmp_path / "exp/p_svm/predictions.tsv")
        assert_same_predictions(rows(out / "exp/predictions.tsv"), theirs)
        for measure in ("wa", "ua", "confusion"):
            ours, theirs = (results(each)["systems"]["p_svm"][measure] for each in (out, tmp_path))
            assert ours == theirs

    dbnivec("embed", model, sheet, f"ark:{out}/x.ark")
    ours = dict(kaldiio.load_ark(f"{out}/x.ark"))
    for key, features in kaldiio.load_scp(f"{tmp_path}/exp/prosody/test/test.scp").items():
        np.testing.assert_allclose(ours[key], features, atol=1e-5)
