import os
import signal
import subprocess

import pytest

from tests.recipes.killing import battered_runs, start, wait_until
from tests.recipes.running import predictions, results, run

PARTS = {"emotion": "ivector,dbn_smooth2", "tone": "dbn_svm"}


def assert_same(work, demo):
    ours, undisturbed = predictions(work), predictions(demo)
    assert ours == {name: undisturbed[name] for name in ours}


def test_the_demo_learns(demo):
    """Each bound lies a few points below today's score. Chance is 25 and 20."""
    emotions, tones = (results(demo / paper)["systems"] for paper in ("emotion", "tone"))
    assert emotions["ivector"]["ua"] > 67
    assert min(emotions[name]["ua"] for name in ("dbn", "dbn_top2", "dbn_top2+dbn_smooth4")) > 60
    assert min(tones[name]["wa"] for name in ("p_svm", "pa_svm", "dbn_svm")) > 91


@pytest.mark.parametrize("paper", PARTS)
def test_kills_lose_nothing(paper, demo, tmp_path):
    for work in battered_runs(tmp_path, ["--systems", PARTS[paper]], seed=paper, kills=5):
        assert_same(work, demo)
        assert not list(work.glob("*/exp/**/*.partial"))


def test_a_full_disk_loses_nothing(demo, tmp_path):
    def mount(options):
        words = ["mount", "-t", "tmpfs", "-o", options, "tmpfs", tmp_path]
        return subprocess.run(words, capture_output=True).returncode == 0

    if not mount("size=14m"):
        pytest.skip("needs the right to mount a small tmpfs")
    try:
        options = ["--systems", PARTS["emotion"]]
        assert "No space left" in run("demo", tmp_path, *options, ok=False)
        assert mount("remount,size=200m")
        run("demo", tmp_path, *options)
        assert_same(tmp_path, demo)
    finally:
        subprocess.run(["umount", tmp_path], check=True)


def test_a_second_run_in_the_same_folder_is_refused(tmp_path):
    first = start(tmp_path / "work", "--systems", "ivector")
    try:
        wait_until((tmp_path / "work/emotion/exp/utt2fold").exists)
        os.killpg(first.pid, signal.SIGSTOP)
        assert "another run" in run("demo", tmp_path / "work", "--systems", "ivector", ok=False)
    finally:
        os.killpg(first.pid, signal.SIGKILL)
        first.wait()
