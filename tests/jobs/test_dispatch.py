"""Jobs under launchers that behave as clusters do. The launchers are mocks, on this machine."""

import shlex
import sys

import pytest

from dbnivec.errors import InputError
from dbnivec.jobs.dispatch import Dispatcher
from dbnivec.jobs.records import Records
from dbnivec.jobs.task import Task
from dbnivec.recipe import worker

STEP = """
import os, signal, sys
from pathlib import Path
from dbnivec.pipeline.step import option, step, writes

@step()
def main(out: Path = writes("x"), die: str = option("", "x")):
    if die and not Path(die).exists():
        Path(die).touch()
        os.kill(os.getpid(), signal.SIGKILL)
    print("warning: mind the gap", file=sys.stderr)
    out.write_text(os.environ.get("CUDA_VISIBLE_DEVICES", "done"))
"""
ONE_JOB = 'echo "$@" >arguments; script=${*: -2:1}; '


def dispatch(work, launcher, *options, on_gpu=False, words=()):
    (work / "step.py").write_text(STEP)
    outputs, records = [str(work / f"out{n}") for n in range(3)], Records(work)
    tasks = [
        Task(out[-4:], [str(work / "step.py"), *options, out], [], [out], {}) for out in outputs
    ]
    (work / "launch.sh").write_text(ONE_JOB + (launcher or ""))
    command = ["bash", str(work / "launch.sh"), *words] if launcher else []
    job = [sys.executable, "-m", worker.__name__, str(work)]
    jobs = Dispatcher(records, lambda task: worker.perform(records, task), job, command, work, 4, 1)
    jobs.run("step", tasks, on_gpu)
    return [(work / f"out{n}").read_text() for n in range(3)]


def test_a_requeued_job_does_its_task_again(tmp_path):
    twice = 'bash "$script" 1 || bash "$script" 1'
    assert dispatch(tmp_path, twice, f"--die={tmp_path}/died") == ["done"] * 3


def test_outputs_that_arrive_late_are_waited_for(tmp_path):
    late = 'bash "$script" 1; mv out1 hidden; (sleep 1; mv hidden out1) >/dev/null 2>&1 &'
    assert dispatch(tmp_path, late) == ["done"] * 3


@pytest.mark.parametrize(
    ("words", "on_gpu", "asked"),
    [
        (["--gpu", "2", "--mem", "4G"], False, ["--mem", "4G"]),
        (["--gpu", "2"], True, ["--gpu", "2"]),
        ([], True, ["--gpu", "1"]),
    ],
)
def test_only_a_step_that_uses_a_gpu_asks_for_one(words, on_gpu, asked, tmp_path):
    dispatch(tmp_path, 'bash "$script" 1', on_gpu=on_gpu, words=words)
    assert shlex.split((tmp_path / "arguments").read_text())[:-5] == asked


def test_here_each_gpu_has_one_job(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5")
    assert dispatch(tmp_path, None, on_gpu=True) == ["5"] * 3
    assert [path.name for path in (tmp_path / "exp/log").iterdir()] == ["step.1.log"]


def test_a_jobs_warnings_reach_the_user_once(tmp_path, capfd):
    dispatch(tmp_path, None)
    assert capfd.readouterr().err == "warning: mind the gap\n"


def test_a_job_that_is_killed_fails_the_step(tmp_path):
    with pytest.raises(InputError, match=r"(?s)step did not finish.*Ended \(code -9\)"):
        dispatch(tmp_path, None, f"--die={tmp_path}/died")
