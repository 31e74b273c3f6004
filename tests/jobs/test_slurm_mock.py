"""slurm.py against mock commands, for what one real node cannot show. The test plays Slurm."""

import os
import signal
import subprocess
import sys
import time

import pytest

from tests.conftest import ROOT

COMMANDS = {
    "sbatch": 'cat > script; echo "$@" > sbatch.args; cat sbatch.answer',
    "scancel": 'echo "$@" > scancel.args',
    # Only the cluster that took the jobs knows them.
    "squeue": """
        echo >> queries
        if [ -e down ]; then echo "Unable to contact slurm controller" >&2; exit 1; fi
        if [ -e cluster ]; then
          case "$*" in *--clusters=$(cat cluster)*) echo "CLUSTER: $(cat cluster)";;
          *) echo "slurm_load_jobs error: Invalid job id specified" >&2; exit 1;; esac
        fi
        case "$*" in *--states=all*) cat states;; *) [ -n "$SQUEUE_STATES" ] || cat queue;; esac
    """,
}
SUCCESS = "# Ended (code 0) at noon\n"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Slurm:
    def __init__(self, folder):
        self.folder, self.log, self.launcher = folder, folder / "log/x.1.log", None
        (folder / "bin").mkdir()
        for name, body in COMMANDS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{body}\n")
            (folder / "bin" / name).chmod(0o755)
        self.write({"sbatch.answer": "77\n", "queue": "77_1 R\n", "states": "", "queries": ""})

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).write_text(text)

    def launch(self, *command, **env):
        env = os.environ | env | {"PATH": f"{self.folder}/bin:{os.environ['PATH']}"}
        words = [sys.executable, ROOT / "utils/slurm.py", "JOB=1:1", "log/x.JOB.log", *command]
        self.launcher = subprocess.Popen(
            words, cwd=self.folder, env=env, stderr=subprocess.PIPE, text=True
        )
        wait_until((self.folder / "sbatch.args").exists)

    def run_job(self):
        env = os.environ | {"SLURM_ARRAY_TASK_ID": "1"}
        with (self.folder / "log/slurm.1.out").open("a") as messages:
            job = subprocess.run(["sh", "script"], cwd=self.folder, env=env, stderr=messages)
        return job.returncode

    def end(self, state):
        self.write({"states": f"1 {state}\n" if state else "", "queue": ""})

    def still_waits(self):
        """After two more answers from squeue."""
        queries = self.folder / "queries"
        count = queries.stat().st_size + 2
        wait_until(lambda: queries.stat().st_size >= count or self.launcher.poll() is not None)
        time.sleep(0.3)
        return self.launcher.poll() is None

    def result(self):
        message = self.launcher.communicate(timeout=30)[1]
        return self.launcher.returncode, message


@pytest.fixture
def slurm(tmp_path):
    mock = Slurm(tmp_path)
    yield mock
    with mock.launcher:
        mock.launcher.kill()


@pytest.mark.parametrize("first_code", [143, 0])
def test_a_requeued_job_is_waited_for(slurm, first_code):
    slurm.launch("sh", "-c", f"test -e tried && printf again || {{ : >tried; exit {first_code}; }}")
    slurm.run_job()
    assert f"(code {first_code})" in slurm.log.read_text()
    assert slurm.still_waits()
    assert slurm.run_job() == 0
    slurm.end("COMPLETED")
    assert slurm.result() == (0, "")
    assert "again" in slurm.log.read_text()


@pytest.mark.parametrize(
    ("state", "stale"),
    [("COMPLETED", None), (None, None), ("COMPLETED", "# Ended (code 143) at dawn\n")],
)
def test_a_late_log_is_waited_for(slurm, state, stale):
    slurm.end(state)
    slurm.launch("true")
    if stale:
        slurm.log.write_text(stale)
    assert slurm.still_waits()
    slurm.log.write_text(SUCCESS)
    assert slurm.result() == (0, "")


def test_a_job_that_died_is_reported_in_slurms_words(slurm):
    words = "slurmstepd: error: *** JOB 77 ON n1 CANCELLED AT noon DUE TO TIME LIMIT ***"
    slurm.launch("true")
    slurm.write({"log/x.1.log": "epoch 3\n", "log/slurm.1.out": words})
    slurm.end("TIMEOUT")
    summary = "1 of 1 jobs failed; log/x.1.log ends:"
    assert slurm.result() == (1, f"{summary}\nepoch 3\nSlurm's job 77_1: TIMEOUT\n{words}\n")


def test_a_job_that_never_started_is_not_blamed_for_an_earlier_one(slurm):
    slurm.log.parent.mkdir()
    slurm.write({"log/x.1.log": SUCCESS, "log/slurm.1.out": "oom-kill"})
    slurm.end("CANCELLED")
    slurm.launch("true")
    assert slurm.result()[1].endswith("(the job left no log)\nSlurm's job 77_1: CANCELLED\n")


def test_a_failed_commands_log_is_shown_once(slurm):
    slurm.launch("sh", "-c", "printf 'Error (%s 0)' code; exit 3")
    assert slurm.run_job() == 1
    slurm.end("FAILED")
    status, message = slurm.result()
    assert (status, message.count("Error (code 0)")) == (1, 1)


def test_the_cluster_that_took_the_jobs_is_asked(slurm):
    slurm.write({"sbatch.answer": "Welcome to the grid\n77;far\n", "cluster": "far"})
    slurm.launch("true", SQUEUE_STATES="RUNNING")
    slurm.run_job()
    assert slurm.still_waits()
    slurm.end("COMPLETED")
    assert slurm.result() == (0, "")


def test_an_interruption_cancels_on_that_cluster(slurm):
    slurm.write({"sbatch.answer": "77;far\n", "cluster": "far"})
    slurm.launch("true")
    wait_until((slurm.folder / "queries").read_text)
    slurm.launcher.send_signal(signal.SIGTERM)
    assert slurm.result()[0] == 130
    assert (slurm.folder / "scancel.args").read_text() == "--clusters=far 77\n"


def test_without_a_controller_only_success_ends_the_wait(slurm):
    slurm.write({"down": ""})
    slurm.launch("true")
    slurm.log.write_text("# Ended (code 143) at dawn\n")
    assert slurm.still_waits()
    slurm.run_job()
    assert slurm.result() == (0, "")
