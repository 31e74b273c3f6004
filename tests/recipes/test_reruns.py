"""A rerun redoes what a change affects, and nothing else."""

import json
import shutil

import pytest

from tests.recipes.running import ENV, checked, dbnivec, predictions, run, write_csv


@pytest.fixture
def redone(voices, tmp_path, tiny):
    """Runs the recipe on copies of the audio, and returns the tasks that ran, by first output."""
    lines = [(shutil.copy(path, tmp_path), speaker, label) for path, speaker, label in voices[::4]]
    corpus, work = write_csv(tmp_path / "c.csv", lines), tmp_path / "work"
    records = work / ".dbnivec/records"

    def stamps():
        return {path: path.stat().st_mtime_ns for path in records.rglob("*.json")}

    def redone(*options, ok=True):
        before = stamps()
        redone.output = run(
            "emotion_csv", work, "--corpus", corpus, "--config", tiny, *options, ok=ok
        )
        changed = [path for path, stamp in stamps().items() if before.get(path) != stamp]
        return {str(path.relative_to(records))[:-5].removeprefix("exp/") for path in changed} - {
            "experiment"
        }

    return redone


def test_changes(redone, voices, tmp_path, tiny):
    assert "ubm/fold1/final.dubm" in redone("--systems", "ivector")
    assert redone("--systems", "ivector", "--nj", 7) == set()

    both = ("--systems", "ivector,dbn")
    added = {name.split("/")[0] for name in redone(*both)}
    assert added == {"emotion_gmms", "frame_labels", "pretrain", "dbn", "RESULTS.md"}

    tiny.write_text(tiny.read_text() + "svm.c = [0.5]\n")
    kinds = {name.split("/")[-1] for name in redone(*both)}
    assert kinds == {"final.svm", "scores.scp", "predictions.tsv", "RESULTS.md"}
    assert "svm.c changed from" in redone.output

    shutil.copy(voices[1][0], tmp_path / voices[0][0].name)  # voice1, whom fold1 only tests
    ran = redone(*both)
    assert f"{voices[0][0].name} changed" in redone.output
    assert sum(name.startswith("mfcc/shards/") for name in ran) == 1
    assert {"ubm/fold2/final.dubm", "dbn/fold2/final.dbn"} < ran
    tested = {name.split("/")[-1] for name in ran if "fold1" in name and "mfcc" not in name}
    assert tested == {"stats_test.scp", "ivectors_test.scp", "scores.scp"}

    run("emotion_csv", tmp_path / "fresh", "--corpus", tmp_path / "c.csv", "--config", tiny, *both)
    assert predictions(tmp_path / "fresh") == predictions(tmp_path / "work")


def test_stages_by_hand(redone, tmp_path, tiny):
    work, system = tmp_path / "work", ("--systems", "ivector")
    assert not any("svm" in name for name in redone(*system, "--stop-stage", 8))
    assert redone(*system, "--stage", 3, "--stop-stage", 3) == {
        f"ubm/fold{n}/final.dubm" for n in range(1, 5)
    }

    ubm = work / "exp/ubm/fold1/final.dubm"
    dbnivec("train-ubm", "--num-gauss", 2, f"scp:{work}/exp/mfcc/fold1/train.scp", ubm)
    mine = ubm.read_bytes()
    redone(*system, "--stage", 4)
    assert f"using your {ubm}" in redone.output
    assert ubm.read_bytes() == mine
    for page in ("RESULTS.md", "report.html", "results.json"):
        assert "exp/ubm/fold1/final.dubm" in (work / "exp" / page).read_text()
    assert "ubm/fold1/final.dubm" in redone(*system)
    assert ubm.with_name("final.dubm.edited1").read_bytes() == mine

    tiny.write_text(tiny.read_text().replace("num_gauss = 4", "num_gauss = 3"))
    assert "final.dubm" not in (work / "exp/RESULTS.md").read_text()
    saved = [(work / "exp" / name).read_text() for name in ("settings.toml", "rerun.sh")]
    assert redone(*system, "--stage", 7, "--nj", 1, ok=False) == set()
    assert saved == [(work / "exp" / name).read_text() for name in ("settings.toml", "rerun.sh")]
    assert "stale (ubm.num_gauss changed from 4 to 3)" in redone.output


def test_the_saved_command_repeats_the_run_with_any_number_of_jobs(small, tiny, tmp_path):
    run("emotion_csv", tmp_path / "a", *small, "--systems", "dbn_top2", "--seed", 3, "--nj", 1)
    tiny.unlink()
    again = [tmp_path / "a/exp/rerun.sh", "--work", tmp_path / "b", "--nj", "9"]
    checked([*again, "--cmd", "run.py --max-jobs-run 3"], ENV)
    assert predictions(tmp_path / "a") == predictions(tmp_path / "b")
    assert "numpy==" in (tmp_path / "b/exp/versions.txt").read_text()
    assert json.loads((tmp_path / "b/exp/results.json").read_text())["seeds"] == [3]


def test_a_users_own_files_are_never_overwritten(small, tmp_path):
    (tmp_path / "data/all").mkdir(parents=True)
    (tmp_path / "data/all/wav.scp").write_text("mine")
    assert "did not write" in run("emotion_csv", tmp_path, *small, ok=False)
    assert (tmp_path / "data/all/wav.scp").read_text() == "mine"
