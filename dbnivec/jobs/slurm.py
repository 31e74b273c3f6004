"""Run a job array on Slurm and wait for it. Interrupting this launcher cancels the jobs."""

import argparse
import shlex
import subprocess
import time

from dbnivec.errors import InputError, reported
from dbnivec.jobs.array import JobArray, exit_if_failed, launcher_parser, parse_array, tail
from dbnivec.jobs.processes import RUN_MODULE, unwind_on_signals

MAX_SECONDS_BETWEEN_QUERIES = 20
LOG_DELAY_SECONDS = 10  # a shared disk may show a log's last line after Slurm has let the job go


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
        job_id = submit(array, options)
        try:
            wait(array, job_id)
        except BaseException:
            subprocess.run(["scancel", job_id], check=False)
            raise
        exit_if_failed(array)


def submit(array: JobArray, options: argparse.Namespace) -> str:
    """Each array task hands its one job to the local launcher, which keeps the log."""
    for log in map(array.log_of, array.jobs):
        log.parent.mkdir(parents=True, exist_ok=True)
        log.unlink(missing_ok=True)
    launcher = shlex.join([*RUN_MODULE, "dbnivec.jobs.local"])
    index = f'{array.variable}="$SLURM_ARRAY_TASK_ID"' if array.variable else ""
    script = f"#!/bin/sh\nexec {launcher} {index} {shlex.join([array.log, *array.command])}\n"
    throttle = f"%{options.max_jobs_run}" if options.max_jobs_run else ""
    first_log = array.log_of(array.jobs[0]).absolute()
    flags = {
        "job-name": first_log.name.split(".")[0],
        "array": f"{array.jobs[0]}-{array.jobs[-1]}{throttle}",
        # Slurm's own words, such as that a job ran out of memory or time.
        "output": str(first_log.parent).replace("%", "%%") + "/slurm.%a.out",
        "cpus-per-task": options.num_threads,
        "mem": options.mem,
        "gres": options.gpu and f"gpu:{options.gpu}",
        "partition": options.partition,
        "time": options.time,
    }
    command = ["sbatch", "--parsable", *(f"--{k}={v}" for k, v in flags.items() if v)]
    answer = subprocess.run(command + options.sbatch, input=script, capture_output=True, text=True)
    if answer.returncode:
        raise InputError(f"Slurm refused the jobs: {' '.join(answer.stderr.split())}")
    return answer.stdout.strip().split(";")[0]


def wait(array: JobArray, job_id: str) -> None:
    """Watch the logs, which is quick, and ask Slurm ever more rarely about jobs that died."""
    unfinished = [array.log_of(job) for job in array.jobs]
    pause, next_query, deadline = 1.0, time.time() + 1, float("inf")
    while unfinished and time.time() < deadline:
        time.sleep(pause / 10)
        unfinished = [log for log in unfinished if not tail(log, 1).startswith("# Ended")]
        if time.time() > next_query:
            if not _in_queue(job_id):
                deadline = min(deadline, time.time() + LOG_DELAY_SECONDS)
            pause = min(1.5 * pause, MAX_SECONDS_BETWEEN_QUERIES)
            next_query = time.time() + pause


def _in_queue(job_id: str) -> bool:
    """A controller that does not answer says nothing about the jobs, so they count as alive."""
    answer = subprocess.run(["squeue", "-h", "-j", job_id], capture_output=True, text=True)
    return "Invalid job id" not in answer.stderr if answer.returncode else bool(answer.stdout)
