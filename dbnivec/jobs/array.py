"""Kaldi's calling form for launchers: `[options] [JOB=1:N] log command...`."""

import argparse
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from dbnivec.errors import InputError

_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?")
_CLOSING = re.compile(r"# (?:Ended \(code|Finished at .* with status) (-?\d+)")


@dataclass(frozen=True)
class JobArray:
    variable: str | None
    jobs: range
    log: str
    command: list[str]

    def log_of(self, job: int) -> Path:
        return Path(self._filled(self.log, job))

    def command_of(self, job: int) -> list[str]:
        return [self._filled(word, job) for word in self.command]

    def _filled(self, text: str, job: int) -> str:
        return text.replace(self.variable, str(job)) if self.variable else text


def launcher_parser(description: str | None) -> argparse.ArgumentParser:
    """The options that Kaldi's launchers share, so that one `cmd.sh` line suits them all."""
    parser = argparse.ArgumentParser(
        usage="%(prog)s [options] [JOB=1:N] LOG COMMAND...", description=description
    )
    parser.add_argument("--max-jobs-run", type=int, help="most jobs at a time")
    parser.add_argument("--num-threads", type=int, default=1, help="cores for each job")
    parser.add_argument("--mem", help="memory for each job on a cluster, such as 4G")
    parser.add_argument("--gpu", type=int, default=0, help="GPUs for each job on a cluster")
    parser.add_argument("words", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)
    return parser


def parse_array(words: Sequence[str]) -> JobArray:
    variable, jobs = None, range(1, 2)
    if words and (match := _RANGE.fullmatch(words[0])):
        variable, jobs = match[1], range(int(match[2]), int(match[3] or match[2]) + 1)
        words = words[1:]
    if len(words) < 2 or not jobs:
        raise InputError("expected [JOB=1:N] LOG COMMAND..., with N at least 1")
    if len(jobs) > 1 and variable and variable not in words[0]:
        raise InputError(f"{words[0]}: the jobs would share this log; put {variable} in its name")
    return JobArray(variable, jobs, words[0], list(words[1:]))


def exit_code(log: Path) -> int | None:
    """From the line with which our launchers and Kaldi's close a log; None without one."""
    closings = _CLOSING.findall(tail(log, 2))
    return int(closings[-1]) if closings else None


def failed(log: Path) -> bool:
    return exit_code(log) != 0


def tail(log: Path, lines: int = 15, missing: str = "(the job left no log)") -> str:
    try:
        return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])
    except OSError:  # on NFS, also a file that another machine has just replaced
        return missing


def exit_if_failed(array: JobArray, cause: Callable[[int], str] = lambda job: "") -> None:
    """Exit with the end of the first failed job's log, and what else is known of its `cause`."""
    if jobs := [job for job in array.jobs if failed(array.log_of(job))]:
        log = array.log_of(jobs[0])
        summary = f"{len(jobs)} of {len(array.jobs)} jobs failed; {log} ends:"
        sys.exit("\n".join([summary, tail(log), cause(jobs[0])]).rstrip())
