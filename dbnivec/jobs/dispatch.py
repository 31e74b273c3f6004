"""Starting the jobs of a queue and waiting for them: forks of this process, or a launcher's."""

import multiprocessing
import multiprocessing.connection
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import write_text
from dbnivec.jobs.array import failed, tail
from dbnivec.jobs.local import log_end, log_start
from dbnivec.jobs.processes import POLL_SECONDS, child
from dbnivec.jobs.queue import Queue
from dbnivec.jobs.records import STATE, Records
from dbnivec.jobs.task import Task

LATE_FILE_SECONDS = 90  # NFS may take a minute to show what another machine wrote
Running = Callable[[], bool]  # waits a moment, and says whether any job still runs


@dataclass(frozen=True)
class Dispatcher:
    records: Records
    perform: Callable[[Task], None]
    worker: Sequence[str]  # a command that is one job, given the queue's folder and its number
    launcher: Sequence[str]  # empty for this machine
    launch_from: Path  # where Kaldi's launchers look for path.sh and conf/
    num_jobs: int
    num_gpus: int  # of this machine

    def run(self, name: str, tasks: Sequence[Task], on_gpu: bool) -> None:
        """Job J logs to exp/log/NAME.J.log. Its warnings are repeated here."""
        count = min(self.num_jobs, len(tasks))
        if on_gpu and not self.launcher:
            count = min(count, max(1, self.num_gpus))  # without any, the step says why it fails
        log = self.records.work / "exp" / "log" / name
        logs = [Path(f"{log}.{job}.log") for job in range(1, count + 1)]
        queues = self.records.work / STATE / "queues"
        queues.mkdir(parents=True, exist_ok=True)
        queue = Queue(Path(tempfile.mkdtemp(dir=queues)))
        try:
            queue.fill(tasks)
            if self.launcher:
                jobs = self._launched(queue, log, count, on_gpu, tasks)
            else:
                jobs = self._forked(queue, logs, on_gpu)
            with jobs as running:
                _show_progress(queue, len(tasks), running)
            _report(name, queue, len(tasks), logs)
        finally:
            shutil.rmtree(queue.folder, ignore_errors=True)

    @contextmanager
    def _forked(self, queue: Queue, logs: Sequence[Path], on_gpu: bool) -> Iterator[Running]:
        """A fork has all its imports already."""

        def be_a_job(job: int, log: Path) -> None:
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, signal.SIG_DFL)
            with log.open("a") as file:
                os.dup2(file.fileno(), 1)
                os.dup2(file.fileno(), 2)
            sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__
            if on_gpu:
                visible = os.environ.get("CUDA_VISIBLE_DEVICES")
                own = visible.split(",")[job - 1] if visible else str(job - 1)
                os.environ["CUDA_VISIBLE_DEVICES"] = own
            sys.exit(queue.work(job, self.perform))

        def running() -> bool:
            if alive := [job.sentinel for job in jobs if job.is_alive()]:
                multiprocessing.connection.wait(alive, POLL_SECONDS)
            return bool(alive)

        fork = multiprocessing.get_context("fork").Process
        jobs = [fork(target=be_a_job, args=each) for each in enumerate(logs, 1)]
        started = time.time()
        try:
            for job, log in zip(jobs, logs, strict=True):
                log_start(log, log.stem)
                job.start()
            yield running
        finally:
            for job, log in zip(jobs, logs, strict=True):
                if job.pid:
                    job.terminate()
                    job.join()
                    log_end(log, job.exitcode, started)

    @contextmanager
    def _launched(
        self, queue: Queue, log: Path, count: int, on_gpu: bool, tasks: Sequence[Task]
    ) -> Iterator[Running]:
        def running() -> bool:
            with suppress(subprocess.TimeoutExpired):
                process.wait(POLL_SECONDS)
            return process.returncode is None

        # Launchers differ in how they quote, so the real command line lies in a script.
        script, command = queue.folder / "job.sh", shlex.join([*self.worker, str(queue.folder)])
        write_text(script, f'cd {shlex.quote(str(Path.cwd()))} && exec {command} "$1"\n')
        job = "JOB"
        while job in f"{log}{script}":
            job += "_"
        array = [f"{job}=1:{count}", f"{log}.{job}.log", "bash", str(script), job]
        with (
            (queue.folder / "launcher.err").open("w") as errors,
            child(
                _asking_for(self.launcher, on_gpu) + array, cwd=self.launch_from, stderr=errors
            ) as process,
        ):
            yield running
        deadline, late = time.monotonic() + LATE_FILE_SECONDS, list(tasks)
        while not process.returncode and (late or queue.count("done") < len(tasks)):
            if time.monotonic() > deadline:
                raise InputError(
                    f"the jobs have ended, but their files have not reached this machine in "
                    f"{LATE_FILE_SECONDS} s; put {self.records.work} on a disk that all nodes share"
                )
            if late := [task for task in late if not self.records.arrived(task)]:
                time.sleep(POLL_SECONDS)


def _asking_for(launcher: Sequence[str], gpu: bool) -> list[str]:
    """The launcher with `--gpu` only if the step uses one."""
    line = shlex.join(launcher)
    without = shlex.split(re.sub(r" --gpu[ =]\d+\b", "", line))
    if not gpu:
        return without
    return list(launcher) if without != list(launcher) else [*launcher, "--gpu", "1"]


def _show_progress(queue: Queue, total: int, running: Running) -> None:
    from tqdm import tqdm

    pause = 1 if sys.stderr.isatty() else 30  # seconds between updates; a log keeps them all
    with tqdm(total=total, unit="task", delay=pause, mininterval=pause, miniters=1) as bar:
        while running():
            if done := queue.count("done") - bar.n:
                bar.update(done)


def _report(name: str, queue: Queue, total: int, logs: Sequence[Path]) -> None:
    texts = [log.read_text(errors="replace") for log in logs if log.exists()]
    for warning in dict.fromkeys(re.findall(r"^warning: .*", "".join(texts), re.MULTILINE)):
        print(warning, file=sys.stderr)
    if refusals := queue.refusals():
        raise InputError("\n".join(refusals))
    if queue.count("done") < total:
        errors = queue.folder / "launcher.err"
        said = errors.read_text(errors="replace").strip() if errors.exists() else ""
        ends = [f"{log} ends:\n{tail(log)}" for log in logs if log.exists() and failed(log)]
        extra = [end for end in ends[:1] if end not in said]  # Kaldi's launchers only name a log
        raise InputError("\n".join([f"{name} did not finish. {said}", *extra]))
