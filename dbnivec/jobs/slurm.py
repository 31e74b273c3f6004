"""Run a job array on Slurm and wait for it. Interrupting this launcher cancels the jobs."""

import argparse
import os
import re
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from dbnivec.errors import InputError, reported
from dbnivec.jobs.array import (
    JobArray,
    exit_code,
    exit_if_failed,
    launcher_parser,
    parse_array,
    tail,
)
from dbnivec.jobs.processes import POLL_SECONDS, RUN_MODULE, unwind_on_signals

MAX_SECONDS_BETWEEN_QUERIES = 20
LATE_LOG_SECONDS = 70  # NFS may hide a new file for a minute
LAST_WORDS_SECONDS = 3  # a job that died will never close its log


@dataclass(frozen=True)
class Submission:
    id: str
    cluster: str | None

    def ask(self, program: str, *words: str) -> subprocess.CompletedProcess[str]:
        """Run it on the jobs' cluster, without the filters that a user's shell may set for it."""
        cluster = [f"--clusters={self.cluster}"] if self.cluster else []
        env = {k: v for k, v in os.environ.items() if not k.startswith(f"{program.upper()}_")}
        return subprocess.run([program, *cluster, *words], capture_output=True, text=True, env=env)

    def in_queue(self) -> bool | None:
        """None if the controller does not answer, which says nothing about the jobs."""
        answer = self.ask("squeue", "-h", "-j", self.id)
        if answer.returncode:
            return False if "Invalid job id" in answer.stderr else None
        return any(line and not line.startswith("CLUSTER:") for line in answer.stdout.splitlines())

    def states(self) -> dict[int, str]:
        """Each job's state, such as TIMEOUT. Slurm forgets it some minutes after the job's end."""
        answer = self.ask("squeue", "-h", "-j", self.id, "--states=all", "--array", "-o", "%K %T")
        rows = re.findall(r"^(\d+) ([A-Z_]+)$", answer.stdout, re.MULTILINE)
        return {int(job): state for job, state in rows}


def main() -> None:
    parser = launcher_parser(__doc__)
    parser.add_argument("-p", "--partition")
    parser.add_argument("--time", help="time limit for each job, in sbatch's form")
    parser.add_argument(
        "--sbatch",
        action="append",
        default=[],
        metavar="OPTION",
        help="any other option of sbatch, as in --sbatch=--account=lab",
    )
    options = parser.parse_args()
    unwind_on_signals()
    with reported(parser.prog):
        array = parse_array(options.words)
        submission = submit(array, options)
        try:
            wait(array, submission)
        except BaseException:
            submission.ask("scancel", submission.id)
            raise
        states = submission.states() if set(_exit_codes(array)) != {0} else {}
        _wait_for_logs(array, states)

        def slurms_words(job: int) -> str:
            state = states.get(job, "no longer known")
            messages = tail(_messages(array, job), missing="")
            return f"Slurm's job {submission.id}_{job}: {state}\n{messages}"

        exit_if_failed(array, slurms_words)


def submit(array: JobArray, options: argparse.Namespace) -> Submission:
    """Each array task hands its one job to the local launcher, which keeps the log."""
    for job in array.jobs:
        array.log_of(job).parent.mkdir(parents=True, exist_ok=True)
        array.log_of(job).unlink(missing_ok=True)
        _messages(array, job).unlink(missing_ok=True)
    launcher = shlex.join([*RUN_MODULE, "dbnivec.jobs.local", "--quiet"])
    index = f'{array.variable}="$SLURM_ARRAY_TASK_ID"' if array.variable else ""
    script = f"#!/bin/sh\nexec {launcher} {index} {shlex.join([array.log, *array.command])}\n"
    throttle = f"%{options.max_jobs_run}" if options.max_jobs_run else ""
    first_log = array.log_of(array.jobs[0]).absolute()
    flags = {
        "job-name": first_log.name.split(".")[0],
        "array": f"{array.jobs[0]}-{array.jobs[-1]}{throttle}",
        "output": str(first_log.parent).replace("%", "%%") + "/slurm.%a.out",
        "open-mode": "append",  # a requeued job adds to what Slurm said of its first attempt
        "cpus-per-task": options.num_threads,
        "mem": options.mem,
        "gres": options.gpu and f"gpu:{options.gpu}",
        "partition": options.partition,
        "time": options.time,
    }
    command = ["sbatch", "--parsable", *(f"--{k}={v}" for k, v in flags.items() if v)]
    answer = subprocess.run(command + options.sbatch, input=script, capture_output=True, text=True)
    accepted = re.search(r"^(\d+)(?:;(\S+))?$", answer.stdout, re.MULTILINE)
    if answer.returncode or not accepted:
        words = (answer.stderr or answer.stdout).split()
        raise InputError(f"Slurm refused the jobs: {' '.join(words)}")
    return Submission(accepted[1], accepted[2])


def _messages(array: JobArray, job: int) -> Path:
    """Where Slurm writes that a job ran out of memory or time, say."""
    return array.log_of(array.jobs[0]).with_name(f"slurm.{job}.out")


def wait(array: JobArray, submission: Submission) -> None:
    """Until Slurm lets the jobs go. A closed log is not enough, since its job may be requeued.

    Slurm is asked ever more rarely, but at once when the last log closes.
    """
    pause, next_query, closed = 1.0, time.monotonic() + 1, False
    while True:
        time.sleep(min(pause / 10, 1))
        codes = _exit_codes(array)
        was_closed, closed = closed, None not in codes
        if closed and not was_closed:
            pause, next_query = 0.2, 0.0
        if time.monotonic() > next_query:
            queued = submission.in_queue()
            if queued is False or (queued is None and set(codes) == {0}):
                return
            pause = min(1.5 * pause, MAX_SECONDS_BETWEEN_QUERIES)
            next_query = time.monotonic() + pause


def _wait_for_logs(array: JobArray, states: dict[int, str]) -> None:
    """Until each log agrees with Slurm. A shared disk may show none yet, or a first attempt's."""
    start = time.monotonic()
    for job in array.jobs:
        log, completed = array.log_of(job), states.get(job) == "COMPLETED"
        patience = LAST_WORDS_SECONDS if job in states and not completed else LATE_LOG_SECONDS
        while time.monotonic() < start + patience:
            code = exit_code(log)
            if code == 0 or (code is not None and not completed):
                break
            time.sleep(POLL_SECONDS)
            list(log.parent.iterdir())  # makes NFS look again


def _exit_codes(array: JobArray) -> list[int | None]:
    return [exit_code(array.log_of(job)) for job in array.jobs]
