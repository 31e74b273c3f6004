"""What every row shares: the clock, the work folder, and the check that both sides agree."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from benchmarks import workload
from dbnivec.errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Agreement:
    """How far our result lies from the peer's, and how far it may."""

    measure: str
    value: float
    limit: float

    @property
    def holds(self) -> bool:
        return self.value <= self.limit

    def __str__(self) -> str:
        verdict = "" if self.holds else "**disagree**: "
        return f"{verdict}{self.measure} {self.value:.2g} (limit {self.limit:g})"


@dataclass(frozen=True)
class Row:
    work: str
    peer: str
    peer_seconds: float
    our_seconds: float
    target: float
    agreement: Agreement

    def __str__(self) -> str:
        ratio = self.peer_seconds / self.our_seconds
        target = f"{self.target:g}x" + ("" if ratio >= self.target else ", missed")
        times = f"{self.peer_seconds:.2f} | {self.our_seconds:.2f} | {ratio:.1f}x"
        return f"| {self.work} | {self.peer} | {times} | {target} | {self.agreement} |"


HEADER = "| work | peer | peer (s) | dbnivec (s) | ratio | target | check |\n" + "|---" * 7 + "|"


@dataclass(frozen=True)
class Bench:
    """One run's options. `work` is the folder for its scale, and shell commands run in it."""

    corpora: Path
    work: Path
    scale: float
    clock: str

    def scaled(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def data(self) -> Path:
        """The IEMOCAP-sized data dir, built on first use."""
        folder = self.work / "data"
        if not folder.exists():
            workload.build(self.corpora / "cremad", folder, self.scaled(workload.UTTERANCES))
        return folder

    def time(self, function: Callable[[], T]) -> tuple[float, T]:
        """The seconds that `function` takes, with any programs that it runs, and its result."""
        wall = self.clock == "wall"
        read = time.perf_counter if wall else _cpu_seconds
        with _one_core() if wall else nullcontext():
            start = read()
            result = function()
            return read() - start, result

    def shell(self, script: str) -> float:
        """The seconds that a bash script takes. Kaldi's programs and `dbnivec` are on its PATH."""
        folders = [str(Path(sys.executable).parent), os.getenv("KALDI_BIN"), os.environ["PATH"]]
        env = os.environ | {"PATH": os.pathsep.join(filter(None, folders))}
        command = ["bash", "-euo", "pipefail", "-c", script]
        log = self.work / "last_command.log"
        with log.open("w") as output:
            seconds, status = self.time(
                lambda: subprocess.call(command, cwd=self.work, env=env, stderr=output)
            )
        if status:
            last_words = log.read_text(errors="replace")[-1500:]
            raise InputError(f"exit status {status} from: {script.strip()}\n{last_words}")
        return seconds

    def require_kaldi(self) -> None:
        if not shutil.which("compute-mfcc-feats", path=os.getenv("KALDI_BIN")):
            raise InputError("these rows need Kaldi's programs; set KALDI_BIN to their folder")


def _cpu_seconds() -> float:
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


@contextmanager
def _one_core() -> Iterator[None]:
    """Pin this thread and its children, or a shell pipeline would spread over several cores."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)
