"""Running a stage list: skip the calls that are current, and hand the others to jobs."""

import glob
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from dbnivec.corpus.folds import ALWAYS_TRAIN
from dbnivec.errors import InputError
from dbnivec.files import write_text
from dbnivec.jobs.dispatch import Dispatcher
from dbnivec.jobs.leftovers import STALE, Leftovers
from dbnivec.jobs.lock import lock
from dbnivec.jobs.processes import RUN_MODULE
from dbnivec.jobs.records import NEW, STATE, UNFINISHED, Records
from dbnivec.jobs.task import Task
from dbnivec.kaldi.lists import read_list
from dbnivec.recipe import worker
from dbnivec.recipe.plan import IN_WORK, Call, Plan, Unavailable, ancestry, batches
from dbnivec.recipe.stage_list import Line, Placeholders
from dbnivec.recipe.tasks import Tasks

FOLDS, SHARDS = "exp/utt2fold", "data/shards"  # where {fold} and {shard} get their values
RESULTS = r"RESULTS\.md$|predictions[^/]*$|model\.json$"  # the tasks that users read from
RUN_FILES = "experiment"  # the record of settings.toml and the like


@dataclass(frozen=True)
class Run:
    """One paper's stage list in one work folder, with the options of run.sh."""

    recipe: Path
    work: Path
    lines: Sequence[Line]
    settings: Any
    options: Mapping[str, Any]
    unwanted_systems: Sequence[str] = ()
    _plans: dict[object, Plan] = field(default_factory=dict, init=False)

    def plan(self) -> Plan:
        """For the folds and shards that are on disk; before there are any, for one of each."""
        splits = ["fold1"]
        if self.options["folds"] == "none":
            splits = []
        elif (self.work / FOLDS).exists():
            named = set(read_list(self.work / FOLDS).values()) - {ALWAYS_TRAIN, ""}
            splits = sorted(named, key=lambda name: (len(name), name)) or splits
        shards = [path.parent.name for path in sorted((self.work / SHARDS).glob("*/utt2spk"))]
        if (key := (tuple(splits), tuple(shards))) not in self._plans:
            placeholders = Placeholders(self.options, splits, shards or ["1"])
            self._plans[key] = Plan(self.lines, placeholders, self.work, self.recipe)
        return self._plans[key]


class Driver:
    """Stages before --stage are checked, and those from it on forced."""

    def __init__(
        self, run: Run, files: Mapping[str, str], launcher: Sequence[str], gpus: int
    ) -> None:
        """`files` are written under the work folder, but not by a run that is refused at once."""
        self.run, self._unwritten = run, dict(files)
        self.first, self.last = run.options["stage"] or 0, run.options["stop_stage"]
        self.records = Records(run.work, library_counts=not self.first)
        self.perform = partial(worker.perform, self.records)
        job = [*RUN_MODULE, worker.__name__, str(run.work)]
        self.jobs = Dispatcher(
            self.records, self.perform, job, launcher, run.recipe, run.options["nj"], gpus
        )
        self.tasks = Tasks(run.settings, run.options, self.records)
        self._done, self._planned = {RUN_FILES}, {RUN_FILES}  # tasks, by name

    def drive(self) -> None:
        worker.prepare_process(self.run.work)
        with lock(self.run.work):
            shutil.rmtree(self.run.work / STATE / "queues", ignore_errors=True)  # ends stray jobs
            try:
                plan = self.run.plan()
                self._planned |= set(map(self.tasks.name, self._wanted(plan)))
                self._execute(plan, self._listing(plan))
                plan = self.run.plan()  # now that the folds and shards are known
                self._execute(plan, self._wanted(plan))
            except BaseException:
                if not self._unwritten:  # the models stay: they may hold again once this is mended
                    with suppress(OSError):
                        self._set_aside(RESULTS)
                raise
            self._write_run_files()
            self._set_aside()
        if "exp/RESULTS.md" in self._done:
            print("\n" + (self.run.work / "exp/RESULTS.md").read_text("utf-8"))

    def _wanted(self, plan: Plan) -> list[Call]:
        return ancestry(plan.wanted(self.run.unwanted_systems))

    def _set_aside(self, tasks: str = "") -> None:
        if moved := Leftovers(self.records, self._done, self.tasks.current).set_aside(tasks):
            print(
                f"{len(moved)} files of earlier runs, such as {moved[0]}, no longer follow from "
                f"the data and settings; they are now in {self.run.work / STALE}"
            )

    def _listing(self, plan: Plan) -> list[Call]:
        """The calls that must come before the others can be known."""
        try:
            sources = [plan.source(FOLDS), plan.source(SHARDS)]
        except Unavailable as missing:
            raise InputError(f"{missing.path} is missing, and no stage writes it") from None
        calls = ancestry(call for call in sources if call)
        for call in calls:
            if call.variant:
                raise InputError(f"--sweep: {call.variant[0]} changes the data; use --set")
        return calls

    def _execute(self, plan: Plan, calls: Sequence[Call]) -> None:
        names = {call: self.tasks.name(call) for call in calls}
        self._planned.update(names.values())
        calls = [c for c in calls if c.line.stage <= self.last and names[c] not in self._done]
        self._check_found(plan, calls)
        for batch in batches(calls, self.run.lines):
            line = batch[0].line
            tasks = [self.tasks.task(call, plan.placeholders.seed(call.bound)) for call in batch]
            self._check_found(plan, batch)  # again, since what they rest on may have been redone
            if line.stage < self.first:
                self._check(line, tasks)
            else:
                self._bring_up_to_date(line, tasks)
            self._done |= {task.name for task in tasks}

    def _check_found(self, plan: Plan, calls: Sequence[Call]) -> None:
        """An input whose stage is not in the list is the user's own, or an earlier run's."""
        found = {self.records.key(path) for call in calls for path in call.found}
        keys = sorted(key for key in found if key.startswith(IN_WORK))
        if not keys:
            return
        earlier = Leftovers(self.records, self._planned, self.tasks.current)
        for key in keys:
            makers = earlier.makers(key)
            if not makers:
                self.tasks.replaced.add(key)
            elif key in plan.gaps:
                raise InputError(
                    f"{key} is an earlier run's, and to make it now takes {plan.gaps[key]}, which "
                    "no stage writes; correct run.sh, or give the options of that run"
                )
            elif reason := earlier.any_stale(makers):
                raise InputError(
                    f"{key} is stale ({reason}), and no stage in run.sh writes it; "
                    "put its stage back, or replace the file with your own"
                )

    def _check(self, line: Line, tasks: Sequence[Task]) -> None:
        """Outputs that the user put in place are taken as they are."""
        for task in tasks:
            reason, edited = self.records.stale(task), self.records.edited(task)
            if edited and reason in (None, NEW, UNFINISHED):
                print(f"stage {line.stage}: using your {edited[0]}")
                self.tasks.replaced.update(map(self.records.key, edited))
            elif reason:
                state = "missing" if reason == NEW else "stale"
                raise InputError(
                    f"stage {line.stage}'s output {task.name} is {state} ({reason}); "
                    f"run without --stage, or from --stage {line.stage}"
                )

    def _bring_up_to_date(self, line: Line, tasks: Sequence[Task]) -> None:
        pending, reasons = [], Counter[str]()
        for task in tasks:
            reason = "edited" if self._make_room(task) else self.records.stale(task)
            if reason or self.first:
                pending.append(task)
                reasons[reason or "forced"] += 1
        state = f"{len(pending)} of {len(tasks)} to do" if pending else "up to date"
        if reasons.keys() - {NEW}:
            state += f" ({'; '.join(reason for reason, _ in reasons.most_common(3))})"
        print(f"{line}: {state}", flush=True)
        if not pending:
            return
        self._write_run_files()
        if line.step.light:
            for task in pending:
                self.perform(task)
        else:
            if not self.jobs.launcher:
                worker.start_numba()
            on_gpu = pending[0].settings.get("--device") == "cuda"
            self.jobs.run(line.step.script.stem, pending, on_gpu)

    def _make_room(self, task: Task) -> bool:
        """Whether the user had edited any of its outputs."""
        notes = list(self.records.make_room(task))
        for note in notes:
            print(note)
        return bool(notes)

    def _write_run_files(self) -> None:
        if not self._unwritten:
            return
        files = {self.run.work / name: text for name, text in self._unwritten.items()}
        patterns = [glob.escape(str(path)) for path in files if path.parent.name != STATE]
        task = Task(RUN_FILES, [__file__], [], patterns, {})
        self._make_room(task)
        with self.records.recording(task):
            for path, text in files.items():
                write_text(path, text)
                if path.suffix == ".sh":
                    path.chmod(path.stat().st_mode | 0o111)
        self._unwritten.clear()
