"""Run a job array on this machine, as many jobs at a time as it has cores."""

import shlex
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from dbnivec.errors import reported
from dbnivec.jobs.array import JobArray, exit_if_failed, failed, launcher_parser, parse_array
from dbnivec.jobs.processes import child, unwind_on_signals
from dbnivec.threads import cores

# As with Kaldi's run.pl, these words reach the shell. Every other word stays text.
OPERATORS = {"|", "||", "&&", ";", "<", ">", ">>", "2>", "2>&1"}


def main() -> None:
    parser = launcher_parser(__doc__)
    parser.add_argument("--quiet", action="store_true", help="report a failure only by exit status")
    options = parser.parse_args()
    unwind_on_signals()
    with reported(parser.prog):
        array = parse_array(options.words)
        run_array(array, options.max_jobs_run or max(1, cores() // max(1, options.num_threads)))
        if options.quiet:
            sys.exit(any(failed(array.log_of(job)) for job in array.jobs))
        exit_if_failed(array)


def run_array(array: JobArray, slots: int) -> None:
    waiting = list(array.jobs)
    running: dict[subprocess.Popen, ExitStack] = {}
    with ExitStack() as all_jobs:
        while waiting or running:
            if waiting and len(running) < slots:
                job = all_jobs.enter_context(ExitStack())
                running[job.enter_context(_logged(array, waiting.pop(0)))] = job
                continue
            time.sleep(0.01)
            for process in [each for each in running if each.poll() is not None]:
                running.pop(process).close()


@contextmanager
def _logged(array: JobArray, job: int) -> Iterator[subprocess.Popen]:
    line = " ".join(w if w in OPERATORS else shlex.quote(w) for w in array.command_of(job))
    log, started = array.log_of(job), time.time()
    log_start(log, line)
    with log.open("a") as file:
        shell = ["bash", "-o", "pipefail", "-c", line]
        with child(shell, stdin=subprocess.DEVNULL, stdout=file, stderr=file) as process:
            yield process
    log_end(log, process.returncode, started)


def log_start(log: Path, command: str) -> None:
    log.parent.mkdir(parents=True, exist_ok=True)
    log.write_text(f"# {command}\n# Started at {time.ctime()} on {socket.gethostname()}\n")


def log_end(log: Path, code: int | None, started: float) -> None:
    with log.open("a") as file:
        file.write(f"# Ended (code {code}) at {time.ctime()}, {time.time() - started:.1f} s\n")


if __name__ == "__main__":
    main()
