"""A researcher's own experiment: folds, settings, sweeps, vectors, and training alone."""

import json
import shutil

import numpy as np
import pytest
import soundfile
import soxr

import dbnivec
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.kaldi.tables import TableWriter
from tests.recipes.running import ENV, checked, predictions, results, rows, run, write_csv


def test_a_sweep_shares_what_it_does_not_reach_and_equals_separate_runs(small, tmp_path):
    work, options = tmp_path / "sweep", [*small, "--systems", "ivector,dbn", "--folds", 2]
    output = run("emotion_csv", work, *options, "--sweep", "ivector.dim=3,4,5")
    assert "03_train_ubm.py: 2 of 2 to do" in output
    assert "06_finetune_dbn.py: 2 of 2 to do" in output
    assert len(list(work.rglob("final.dbn"))) == len(list(work.rglob("final.dubm"))) == 2
    names = [f"{system}@ivector.dim={dim}" for system in ("ivector", "dbn") for dim in (3, 4, 5)]
    assert list(results(work)["systems"]) == names

    run("emotion_csv", tmp_path / "alone", *options, "--set", "ivector.dim=4")
    for system in ("ivector", "dbn"):
        alone = (tmp_path / f"alone/exp/{system}/predictions.tsv").read_text()
        assert (work / f"exp/{system}@ivector.dim=4/predictions.tsv").read_text() == alone
    assert "to do" not in checked([work / "exp/rerun.sh"], ENV)

    sweeps = "--sweep", "finetune.alpha=0,1", "--sweep", "frontend.subtract_mean=true,false"
    run("emotion_csv", work, *options, *sweeps)
    assert len(results(work)["systems"]) == 2 + 4  # alpha does not reach `ivector`
    assert "dbn@finetune.alpha=1@frontend.subtract_mean=false" in results(work)["systems"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--set", "ivector.dims=5"], "unknown setting ivector.dims; use dim"),
        (["--set", "ivector.dim"], "expected NAME=VALUE"),
        (["--sweep", "ivector.dim=5,0"], "ivector.dim must be at least 1"),
        (["--sweep", "classes=[angry,sad],[sad,happy]"], "changes the data"),
        (["--folds", "none"], "say with --export"),
        (["--vectors", f"ivector={__file__}"], "uses the name ivector"),
        (["--vectors", f"a={__file__}"] * 2, "gives a name twice"),
        (["--vectors", f"a={__file__}", "--export", "a"], "no stage packs a"),
        (["--baseline", "nobody"], "there is no system nobody"),
    ],
)
def test_a_mistake_is_refused_before_any_work(options, message, small, tmp_path):
    assert message in run("emotion_csv", tmp_path / "work", *small, *options, ok=False)
    assert not (tmp_path / "work/exp").exists()


def test_own_folds_and_own_vectors(voices, tiny, tmp_path):
    lines = [(*each, "AB"[each[1] > "voice2"]) for each in voices[::4]]
    corpus, rng = (
        write_csv(tmp_path / "c.csv", lines, "path,speaker,label,fold"),
        np.random.default_rng(0),
    )
    with TableWriter(tmp_path / "mine.ark") as writer:
        for path, speaker, label, _ in lines:
            clue = np.equal(label, ["angry", "happy", "neutral", "sad"]) * [1e-2, 1, 1e2, 1e4]
            writer.write(f"{speaker}-{path.stem}", np.r_[clue, rng.normal(0, 1e3, 3)])
    options = (
        "--vectors",
        f"mine={tmp_path}/mine.scp",
        "--systems",
        "ivector+mine",
        "--baseline",
        "mine",
    )
    run("emotion_csv", tmp_path, "--corpus", corpus, "--config", tiny, *options)
    assert results(tmp_path)["systems"]["mine"]["ua"] == 100
    assert results(tmp_path)["baseline"] == "mine"
    assert {row["fold"] for row in rows(tmp_path / "exp/ivector+mine/predictions.tsv")} == {
        "foldA",
        "foldB",
    }

    folds = read_list(tmp_path / "exp/utt2fold")
    write_list(tmp_path / "exp/utt2fold", folds | {min(folds): "foldB"})
    refusal = run("emotion_csv", tmp_path, "--config", tiny, "--stage", 2, ok=False)
    assert "speaker voice1 is in both" in refusal


def test_kaldis_speed_perturbed_copies_do_not_leak(voices, tiny, tmp_path):
    """The labels are random, so only a model that has met a test utterance's copy can know them."""
    lists, rng = {"wav.scp": {}, "utt2spk": {}, "utt2label": {}}, np.random.default_rng(0)
    for path, speaker, _ in voices[::3]:
        samples, label = soundfile.read(path)[0], rng.choice(["a", "b"])
        for prefix, speed in (("", 1), ("sp0.98-", 0.98), ("sp1.02-", 1.02)):
            copy = tmp_path / f"{prefix}{path.name}"
            soundfile.write(copy, soxr.resample(samples, 16000 * speed, 16000), 16000)
            for name, value in zip(lists, (copy, prefix + speaker, label), strict=True):
                lists[name][copy.stem] = str(value)
    for name, lines in lists.items():
        write_list(tmp_path / "given" / name, lines)
    options = "--config", tiny, "--set", "ivector.dim=40", "--systems", "ivector"
    run("emotion_csv", tmp_path, "--corpus", tmp_path / "given", *options)
    assert (results(tmp_path)["scored"], results(tmp_path)["speakers"]) == (64, 4)
    assert results(tmp_path)["systems"]["ivector"]["ua"] < 68  # 50, within 3 standard errors
    trained = read_list(tmp_path / "exp/mfcc/fold1/train.scp")
    assert len(trained) == 3 * 48
    assert not any("voice1" in key for key in trained)


def test_training_without_folds_gives_the_same_model(small, voices, tmp_path):
    run("emotion_csv", tmp_path / "alone", *small, "--export", "ivector", "--folds", "none")
    assert [path.name for path in (tmp_path / "alone/exp/ubm").iterdir()] == ["all"]
    assert (
        json.loads((tmp_path / "alone/exp/ivector/model/model.json").read_text())["held_out"]
        is None
    )
    run("emotion_csv", tmp_path / "folds", *small, "--export", "ivector", "--systems", "ivector")
    models = [dbnivec.load(tmp_path / name / "exp/ivector/model") for name in ("alone", "folds")]
    assert models[0].predict(voices[1][0]) == models[1].predict(voices[1][0])


def test_a_run_that_fails_leaves_no_old_score_beside_its_settings(small, tmp_path):
    run("emotion_csv", tmp_path, *small, "--systems", "ivector")
    run("emotion_csv", tmp_path, *small, "--set", "ubm.num_gauss=99999", ok=False)
    assert not list(tmp_path.glob("exp/**/predictions.tsv"))
    assert not (tmp_path / "exp/results.json").exists()
    assert (tmp_path / "exp/ivector/fold1/final.svm").exists()


def test_nothing_stale_stands_beside_new_results(voices, small, tmp_path):
    work = tmp_path / "work"
    run("emotion_csv", work, *small, "--systems", "dbn", "--export", "dbn")
    model, old = (work / "exp/dbn/model/model.safetensors").read_bytes(), predictions(work)
    run("emotion_csv", work, *small, "--systems", "ivector")
    assert old.items() < predictions(work).items()  # still current, so still there
    assert (work / "exp/dbn/model").exists()

    shutil.copytree(work / "exp", tmp_path / "before")
    write_csv(small[1], [(*each[:2], each[2].replace("sad", "angry")) for each in voices[::4]])
    assert "no longer follow" in run("emotion_csv", work, *small, "--systems", "ivector")
    assert not (work / "exp/dbn").exists()
    assert (work / "stale/exp/dbn/model/model.safetensors").read_bytes() == model
    assert (work / "exp/pretrain/fold1/final.rbms").exists()  # it saw no labels

    run(
        "emotion_csv",
        work,
        *small,
        "--systems",
        "ivector",
        "--set",
        "svm.folds=2",
        "--stop-stage",
        8,
    )
    assert not list(work.glob("exp/**/predictions.tsv"))
    assert not (work / "exp/RESULTS.md").exists()
