"""Against a real one-node Slurm that the tests start, on ports and a munge socket of their own."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from dbnivec.jobs.processes import child
from dbnivec.threads import cores
from tests.conftest import ROOT
from tests.recipes.killing import start, wait_until
from tests.recipes.running import ENV, checked, predictions, run

CONF = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
AuthInfo=socket={folder}/munge.socket
SlurmUser=root
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0
SlurmdParameters=config_overrides
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
NodeName={host} NodeAddr=127.0.0.1 CPUs={cpus} RealMemory=4000
PartitionName=test Nodes=ALL Default=YES State=UP
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def ask(*words):
    return subprocess.run(words, env=ENV, capture_output=True, text=True).stdout.strip()


@pytest.fixture(scope="module", autouse=True)
def slurm():
    if os.geteuid() or not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])):
        pytest.skip("needs root, and Debian's slurmctld, slurmd, slurm-client and munge")
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        host, ports = socket.gethostname().split(".")[0], [free_port(), free_port()]
        conf = CONF.format(host=host, ports=ports, folder=folder, cpus=cores())
        (folder / "slurm.conf").write_text(conf)
        (folder / "munge.key").write_bytes(os.urandom(64))
        stack.enter_context(pytest.MonkeyPatch.context()).setitem(
            ENV, "SLURM_CONF", f"{folder}/slurm.conf"
        )
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        munged = ["munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files]
        for daemon in (munged, ["slurmctld", "-D"], ["slurmd", "-D"]):
            stack.enter_context(child(daemon, env=ENV))
            wait_until((folder / "munge.socket").exists)
        wait_until(lambda: ask("sinfo", "-h", "-o", "%t") == "idle")
        yield


def test_a_recipe_gives_the_local_runs_predictions(small, tmp_path):
    options = *small, "--systems", "ivector", "--folds", 2, "--nj", 2
    run("emotion_csv", tmp_path / "local", *options)
    run("emotion_csv", tmp_path / "slurm", *options, "--cmd", "slurm.py --mem 1G --partition test")
    assert predictions(tmp_path / "slurm") == predictions(tmp_path / "local")
    assert "MinMemoryNode=1G" in ask("scontrol", "show", "job")


def test_a_failed_job_is_reported(tmp_path):
    job = ["sh", "-c", "echo on $SLURM_CPUS_PER_TASK core; test JOB = 1"]
    launcher = [sys.executable, ROOT / "utils/slurm.py", "JOB=1:2", tmp_path / "JOB.log"]
    output = checked([*launcher, *job], ENV, ok=False)
    assert "1 of 2 jobs failed" in output
    assert "\non 1 core\n# Ended (code 1)" in output


def test_slurms_refusal_reaches_the_user(small, tmp_path):
    options = *small, "--systems", "dbn", "--folds", 2
    run("emotion_csv", tmp_path, *options, "--stop-stage", 3)
    options += "--cmd", "slurm.py", "--device", "cuda", "--nj", 1
    output = run("emotion_csv", tmp_path, *options, ok=False)
    assert (
        "Slurm refused the jobs" in output
    )  # it has no GPU, which stage 5 is the first to ask for
    assert "05_pretrain_dbn.py" in output.rpartition("stage ")[2]


def test_interrupting_the_recipe_cancels_its_jobs(small, tmp_path):
    held = ["--cmd", "slurm.py --sbatch=--hold"]
    wait_until(lambda: not ask("squeue", "-h"))
    process = start(tmp_path / "work", *small, *held, recipe="emotion_csv")
    wait_until(lambda: "02_make_mfcc" in ask("squeue", "-h", "-o", "%j"))
    os.killpg(process.pid, signal.SIGINT)
    assert process.wait() == 130
    wait_until(lambda: not ask("squeue", "-h"), seconds=10)
