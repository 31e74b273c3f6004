"""Kaldi's calling form for launchers: `[options] [JOB=1:N] log command...`."""

import argparse
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dbnivec.errors import InputError

_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?")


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


def failed(log: Path) -> bool:
    """Whether the log lacks the closing line that ours and Kaldi's launchers give a good job."""
    return not re.search(r"\(code 0\)|with status 0$", tail(log, 2), re.MULTILINE)


def tail(log: Path, lines: int = 15) -> str:
    text = log.read_text(errors="replace") if log.is_file() else "(the job left no log)"
    return "\n".join(text.splitlines()[-lines:])


def exit_if_failed(array: JobArray) -> None:
    logs = [log for log in map(array.log_of, array.jobs) if failed(log)]
    if logs:
        sys.exit(f"{len(logs)} of {len(array.jobs)} jobs failed; {logs[0]} ends:\n{tail(logs[0])}")
