"""Running a stage list: skip the calls that are current, and hand the others to jobs."""

import glob
import shutil
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from dbnivec.corpus.folds import ALWAYS_TRAIN
from dbnivec.errors import InputError
from dbnivec.files import write_text
from dbnivec.jobs.dispatch import Dispatcher
from dbnivec.jobs.fingerprints import digest
from dbnivec.jobs.leftovers import STALE, Leftovers
from dbnivec.jobs.lock import lock
from dbnivec.jobs.processes import RUN_MODULE
from dbnivec.jobs.records import NEW, STATE, Records
from dbnivec.jobs.task import Task
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.archives import sidecar
from dbnivec.pipeline.configuration import flattened, spelt
from dbnivec.recipe import worker
from dbnivec.recipe.plan import Call, Plan, Unavailable, ancestry, batches
from dbnivec.recipe.stage_list import Line, Placeholders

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

    def plan(self) -> Plan:
        """For the folds and shards that are on disk; before there are any, for one of each."""
        splits, shards = ["fold1"], sorted((self.work / SHARDS).glob("*/utt2spk"))
        if self.options["folds"] == "none":
            splits = []
        elif (self.work / FOLDS).exists():
            named = set(read_list(self.work / FOLDS).values()) - {ALWAYS_TRAIN, ""}
            splits = sorted(named, key=lambda name: (len(name), name)) or splits
        placeholders = Placeholders(self.options, splits, [s.parent.name for s in shards] or ["1"])
        return Plan(self.lines, placeholders, self.work, self.recipe)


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
        self.settings = {name: spelt(value) for name, value in flattened(run.settings).items()}
        self._defaults = {k: spelt(v) for k, v in flattened(type(run.settings)()).items()}
        self._current = self.settings | {_flag(k): str(v) for k, v in run.options.items()}
        self._done, self._planned = {RUN_FILES}, {RUN_FILES}
        self._replaced: set[str] = set()

    def drive(self) -> None:
        worker.prepare_process(self.run.work)
        with lock(self.run.work):
            shutil.rmtree(self.run.work / STATE / "queues", ignore_errors=True)  # ends stray jobs
            try:
                plan = self.run.plan()
                self._planned |= set(map(self._name, self._wanted(plan)))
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
        if moved := Leftovers(self.records, self._done, self._current).set_aside(tasks):
            print(
                f"{len(moved)} files of earlier runs, such as {moved[0]}, no longer follow from "
                f"the data and settings; they are now in {self.run.work / STALE}"
            )

    def _listing(self, plan: Plan) -> list[Call]:
        """The calls that must come before the others can be known."""
        try:
            calls = ancestry(filter(None, map(plan.source, (FOLDS, SHARDS))))
        except Unavailable as missing:
            raise InputError(f"{missing.path} is missing, and no stage writes it") from None
        for call in calls:
            if call.variant:
                raise InputError(f"--sweep: {call.variant[0]} changes the data; use --set")
        return calls

    def _execute(self, plan: Plan, calls: Sequence[Call]) -> None:
        self._planned |= set(map(self._name, calls))
        calls = [c for c in calls if c.line.stage <= self.last and self._name(c) not in self._done]
        self._check_found(calls)
        for batch in batches(calls, self.run.lines):
            line, tasks = batch[0].line, [self._task(plan, call) for call in batch]
            self._check_found(batch)  # again, since what they rest on may have been redone
            if line.stage < self.first:
                self._check(line, tasks)
            else:
                self._bring_up_to_date(line, tasks)
            self._done |= {task.name for task in tasks}

    def _check_found(self, calls: Sequence[Call]) -> None:
        """An input whose stage is not in the list is the user's own, or an earlier run's."""
        keys = {self.records.key(str(path)) for call in calls for _, path in call.found}
        if not (keys := {key for key in keys if key.startswith(("data/", "exp/"))}):
            return
        earlier = Leftovers(self.records, self._planned, self._current)
        for key in sorted(keys):
            makers = earlier.makers(key)
            if reason := next(filter(None, map(earlier.stale, makers)), None):
                raise InputError(
                    f"{key} is stale ({reason}), and no stage in run.sh writes it; "
                    "put its stage back, or replace the file with your own"
                )
            if not makers:
                self._replaced.add(key)

    def _check(self, line: Line, tasks: Sequence[Task]) -> None:
        """Outputs that the user put in place are taken as they are."""
        for task in tasks:
            reason, edited = self.records.stale(task), self.records.edited(task)
            if edited and reason in (None, NEW):
                print(f"stage {line.stage}: using your {edited[0]}")
                self._replaced.update(map(self.records.key, edited))
            elif reason:
                state = "missing" if reason == NEW else "stale"
                raise InputError(
                    f"stage {line.stage}'s output {task.name} is {state} ({reason}); "
                    f"run without --stage, or from --stage {line.stage}"
                )

    def _bring_up_to_date(self, line: Line, tasks: Sequence[Task]) -> None:
        pending, reasons = [], Counter[str]()
        for task in tasks:
            edited = self._make_room(task)
            if (
                reason := "edited"
                if edited
                else self.records.stale(task) or "forced" * bool(self.first)
            ):
                pending.append(task)
                reasons[reason] += 1
        why = "; ".join(reason for reason, _ in reasons.most_common(3))
        todo = f"{len(pending)} of {len(tasks)} to do" if pending else "up to date"
        print(f"{line}: {todo}" + f" ({why})" * (why not in ("", NEW)), flush=True)
        if not pending:
            return
        self._write_run_files()
        if line.step.light:
            for task in pending:
                self.perform(task)
        else:
            on_gpu = pending[0].settings.get("--device") == "cuda"
            self.jobs.run(line.step.script.stem, pending, on_gpu)

    def _make_room(self, task: Task) -> bool:
        notes = list(self.records.make_room(task))
        for note in notes:
            print(note)
        return bool(notes)

    def _write_run_files(self) -> None:
        if files := {self.run.work / name: text for name, text in self._unwritten.items()}:
            patterns = [glob.escape(str(path)) for path in files if STATE not in path.parts[-2:]]
            task = Task(RUN_FILES, [__file__], [], patterns, {})
            self._make_room(task)
            with self.records.recording(task):
                for path, text in files.items():
                    write_text(path, text)
                    if path.suffix == ".sh":
                        path.chmod(path.stat().st_mode | 0o111)
            self._unwritten.clear()

    def _name(self, call: Call) -> str:
        """A task is known by its first output."""
        parameter, _ = call.line.outputs[0]
        path, names = call.given[parameter], call.line.step.outputs[parameter].names
        path = path[0] if isinstance(path, list) else path
        inside = [name for name in names[:1] if not glob.has_magic(name)]
        return "/".join([self.records.key(path).lstrip("/"), *inside])

    def _task(self, plan: Plan, call: Call) -> Task:
        step, given = call.line.step, dict(call.given)
        changed = (n for n in step.settings if self.settings.get(n) != self._defaults.get(n))
        swept = [each for each in call.variant if each.partition("=")[0] in step.settings]
        given["set"] = [
            *(f"{n}={self.settings[n]}" for n in changed),
            *given.get("set", []),
            *swept,
        ]
        if "seed" in step.options and "seed" not in call.line.passed:
            given.setdefault("seed", str(plan.placeholders.seed(call.bound)))
        for name in call.line.passed:
            if (value := self._option(name, call)) not in (None, "", []):
                many = isinstance(value, list)
                given[name] = [*given.get(name, []), *map(str, value)] if many else str(value)
        arguments = step.arguments(given)
        inputs, outputs = step.paths(arguments, step.inputs), step.paths(arguments, step.outputs)
        settings = step.recorded(arguments) | {"arguments": digest(list(map(str, inputs)))}
        own = [*step.settings, *map(_flag, call.line.passed)]
        fixed = {each.partition("=")[0] for each in swept}
        fixed |= {name for name in own if settings.get(name, "") != self._current.get(name)}
        return Task(
            self._name(call),
            [str(step.script), *step.words(given)],
            [str(file) for name, path in inputs for file in step.inputs[name].files(path)],
            [each for name, path in outputs for each in step.outputs[name].patterns(path)],
            settings,
            [name for name in own if name not in fixed],
        )

    def _option(self, name: str, call: Call) -> Any:
        """What {--name} passes on."""
        if name == "replaced":
            return sorted(self._replaced)
        if name == "sidecars":
            trained = (each for each in ancestry([call]) if "fold" in each.bound)
            paths = (each.given[n] for each in trained for n, _ in each.line.outputs)
            return [
                side for p in paths if isinstance(p, str) and (side := sidecar(Path(p))).exists()
            ]
        if name not in self.run.options:
            raise InputError(f"{call.line}: run.sh has no option {_flag(name)} to pass on")
        return self.run.options[name]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
