"""Running one numbered step: plan its tasks, skip the current ones, hand the rest to jobs.

A planner is a function from the experiment to tasks that do not depend on each other. Planning
must be quick and write nothing, because each job plans again to find its tasks.
"""

import argparse
import atexit
import fcntl
import gc
import os
import shlex
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from importlib import import_module
from pathlib import Path

from dbnivec.errors import InputError, reported
from dbnivec.jobs import queue
from dbnivec.jobs.processes import RUN_MODULE, cores, unwind_on_signals
from dbnivec.jobs.records import NEW
from dbnivec.jobs.task import Task
from dbnivec.pipeline.experiment import STATE, Experiment

Planner = Callable[[Experiment], Iterable[Task]]

LOCAL_LAUNCHER = [*RUN_MODULE, "dbnivec.jobs.local"]
LOCK_WAIT_SECONDS = 3  # time for what is left of a killed run to notice and end
INSIDE_RUN = "DBNIVEC_INSIDE_RUN"  # set by run.sh, which holds the lock for its steps


def run_step(doc: str | None, *planners: Planner, show: str | None = None) -> None:
    """The whole of a step's script. `show` names a file under exp/ to print at the end."""
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("work", type=Path, help="a work folder in which run.sh has been started")
    parser.add_argument("--force", action="store_true", help="redo current tasks too")
    parser.add_argument("--check", action="store_true", help="do nothing, but refuse if stale")
    options = parser.parse_args()
    unwind_on_signals()
    with reported(parser.prog):
        exp = Experiment.load(options.work.resolve())
        if INSIDE_RUN not in os.environ:
            lock(exp.work)
        heading = f"{Path(parser.prog).stem}: {(doc or '').partition(chr(10))[0]}\n"
        for planner in planners:
            tasks = list(planner(exp))
            if options.check:
                _check(exp, tasks, stage=parser.prog.split("_")[0].lstrip("0"))
            elif tasks:  # a step that no chosen system needs stays silent
                print(heading, end="")
                heading = ""
                _bring_up_to_date(exp, planner, tasks, options.force)
        if show and not options.check:
            print("\n" + (exp.dir / show).read_text("utf-8"))


def lock(work: Path) -> None:
    """Keep other runs out of the work folder while this process, or one that it execs, lives."""
    (work / STATE).mkdir(parents=True, exist_ok=True)
    descriptor = os.open(work / STATE / "lock", os.O_CREAT | os.O_RDWR, 0o666)
    os.set_inheritable(descriptor, True)
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    while time.monotonic() < deadline:
        try:
            return fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            time.sleep(0.05)
    raise InputError(f"{work}: another run is using this folder; wait, or choose another --work")


def _check(exp: Experiment, tasks: Sequence[Task], stage: str) -> None:
    """Before the first stage to run. Outputs that the user put in place are taken as they are."""
    for task in tasks:
        reason, edited = exp.records.stale(task), exp.records.edited(task)
        if edited and reason in (None, NEW):
            print(f"stage {stage}: using your {edited[0]}")
        elif reason:
            state = "missing" if reason == NEW else "stale"
            raise InputError(
                f"stage {stage}'s output {task.name} is {state} ({reason}); "
                f"run without --stage, or from --stage {stage}"
            )


def _bring_up_to_date(
    exp: Experiment, planner: Planner, tasks: Sequence[Task], force: bool
) -> None:
    pending, reasons = [], Counter[str]()
    for task in tasks:
        notes = list(exp.records.make_room(task))
        for note in notes:
            print(f"  {note}")
        reason = "edited" if notes else exp.records.stale(task)
        if reason or force:
            pending.append(task)
            reasons[reason or "forced"] += 1
    why = "; ".join(reason for reason, _ in reasons.most_common(3))
    todo = f"{len(pending)} of {len(tasks)} to do" if pending else "up to date"
    todo += f" ({why})" if why not in ("", NEW) else ""
    print(f"  {planner.__name__}: {todo}", flush=True)
    for task in pending:
        if task.inline:
            queue.run([task], exp.records)
    if for_jobs := [task for task in pending if not task.inline]:
        cmd = exp.options["cmd"]
        queue.dispatch(
            for_jobs,
            worker=[*RUN_MODULE, __name__, planner.__module__, planner.__name__, str(exp.work)],
            launcher=shlex.split(cmd) if cmd else LOCAL_LAUNCHER,
            launch_from=exp.recipe,  # where Kaldi's launchers look for path.sh and conf/
            num_jobs=exp.options["nj"] if cmd else min(exp.options["nj"], cores()),
            queues=exp.state / "queues",
            log=exp.dir / "log" / planner.__name__,
        )


def _be_a_job(module: str, planner: str, work: str, queue_folder: str) -> None:
    gc.set_threshold(200_000)  # collecting during numba's import and at exit takes 0.2 s a job
    atexit.register(gc.freeze)
    with reported(planner):
        exp = Experiment.load(Path(work))
        tempfile.tempdir = os.environ.get("TMPDIR", str(exp.state))  # /tmp may be small, or RAM
        tasks = list(getattr(import_module(module), planner)(exp))
        queue.work(Path(queue_folder), tasks, exp.records)


if __name__ == "__main__":
    _be_a_job(*sys.argv[1:])
