"""Doing a task, and being one of a launcher's jobs: worker.py WORK QUEUE JOB."""

import atexit
import gc
import os
import sys
import tempfile
from functools import cache, partial
from pathlib import Path

from dbnivec.errors import reported
from dbnivec.jobs.processes import use_one_thread
from dbnivec.jobs.queue import Queue
from dbnivec.jobs.records import STATE, Records
from dbnivec.jobs.task import Task
from dbnivec.pipeline.step import load_step


def prepare_process(work: Path) -> None:
    use_one_thread()
    gc.set_threshold(200_000)  # collecting during numba's import and at exit takes 0.2 s
    atexit.register(gc.freeze)
    tempfile.tempdir = os.environ.get("TMPDIR", str(work / STATE))  # /tmp may be small, or RAM


@cache
def start_numba() -> None:
    """Before jobs are forked, or each job of each stage would import it again."""
    import dbnivec.kernels.simd  # noqa: F401


def perform(records: Records, task: Task) -> None:
    with records.recording(task):
        load_step(task.command[0]).run(task.command[1:])


if __name__ == "__main__":
    work, queue, job = sys.argv[1:]
    prepare_process(Path(work))
    with reported("job"):
        sys.exit(Queue(Path(queue)).work(int(job), partial(perform, Records(Path(work)))))
