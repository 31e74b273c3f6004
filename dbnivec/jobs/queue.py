"""Handing a step's pending tasks to jobs. Each job takes the next free task until none is left.

The queue is a folder, so it works wherever the jobs share a disk. A result never depends on
which job took the task, and so neither on the number of jobs nor on the launcher.
"""

import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json, write_text
from dbnivec.jobs.array import failed, tail
from dbnivec.jobs.processes import POLL_SECONDS, child, follow_parent
from dbnivec.jobs.records import Records
from dbnivec.jobs.task import Task

# Sums come out in another order on more threads. Cores are used by running more jobs.
ONE_THREAD = [f"{lib}_NUM_THREADS=1" for lib in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON")]


def dispatch(
    tasks: Sequence[Task],
    *,
    worker: Sequence[str],
    launcher: Sequence[str],
    launch_from: Path,
    num_jobs: int,
    queues: Path,
    log: Path,
) -> None:
    """Run `tasks` in jobs, each `worker` with the queue's path added, logging to `log`.N.log."""
    from tqdm import tqdm

    names = [task.name for task in tasks]
    batches = [names] if tasks[0].together else [[name] for name in names]
    num_jobs = min(num_jobs, len(batches))
    queues.mkdir(parents=True, exist_ok=True)
    queue = Path(tempfile.mkdtemp(dir=queues))
    try:
        write_json(queue / "batches.json", batches)
        # Launchers differ in how they quote, so the real command line lies in a script.
        command = shlex.join(["env", *ONE_THREAD, *worker, str(queue)])
        script = queue / "job.sh"
        write_text(script, f"cd {shlex.quote(str(Path.cwd()))} && exec {command}\n")
        job = "JOB"
        while job in f"{log}{script}":
            job += "_"
        launch = [*launcher, f"{job}=1:{num_jobs}", f"{log}.{job}.log", "bash", str(script)]
        pause = 1 if sys.stderr.isatty() else 30  # seconds between updates; a log keeps them all
        with (
            child(launch, cwd=launch_from, stderr=subprocess.PIPE, text=True) as process,
            tqdm(
                total=len(batches), unit="task", delay=pause, mininterval=pause, miniters=1
            ) as bar,
        ):
            while process.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    complaints = process.communicate(timeout=POLL_SECONDS)[1]
                if done := len(list(queue.glob("*.done"))) - bar.n:
                    bar.update(done)
        refusals = [path.read_text("utf-8") for path in sorted(queue.glob("*.refused"))]
        if refusals:
            raise InputError("\n".join(dict.fromkeys(refusals)))
        if len(list(queue.glob("*.done"))) < len(batches):
            logs = [Path(f"{log}.{n + 1}.log") for n in range(num_jobs)]
            raise InputError(_failure(log.name, complaints, logs))
    finally:
        shutil.rmtree(queue, ignore_errors=True)


def _failure(name: str, complaints: str, logs: Sequence[Path]) -> str:
    ends = [f"{log} ends:\n{tail(log)}" for log in logs if log.exists() and failed(log)]
    extra = [end for end in ends[:1] if end not in complaints]  # Kaldi's launchers only name a log
    return "\n".join([f"{name} did not finish. {complaints.strip()}", *extra])


def work(queue: Path, tasks: Sequence[Task], records: Records) -> None:
    """Be one job. It ends if the step does, even on another machine: the queue is then gone."""
    follow_parent(queue.exists)
    by_name = {task.name: task for task in tasks}
    refused = False
    for index, names in enumerate(read_json(queue / "batches.json")):
        try:
            (queue / f"{index}.taken").mkdir()
        except FileExistsError:
            continue
        print(*names, flush=True)
        try:
            run([by_name[name] for name in names], records)
            (queue / f"{index}.done").touch()
        except (InputError, OSError) as error:
            # Go on, so that one run tells the user of every bad file.
            print(error, flush=True)
            write_text(queue / f"{index}.refused", str(error))
            refused = True
    sys.exit(int(refused))


def run(tasks: Sequence[Task], records: Records) -> None:
    """Run one task, or several that go together, in this process."""
    with ExitStack() as stack:
        for task in tasks:
            stack.enter_context(records.recording(task))
        if together := tasks[0].together:
            together([task.name for task in tasks])
        else:
            for task in tasks:
                task.run()
