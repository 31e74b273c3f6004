"""From a call to a task: the step's whole command line, and what its record is to hold."""

import glob
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError
from dbnivec.jobs.fingerprints import digest
from dbnivec.jobs.records import Records
from dbnivec.jobs.task import Task
from dbnivec.pipeline.archives import sidecar
from dbnivec.pipeline.configuration import flattened, spelt
from dbnivec.pipeline.step import Given, flag
from dbnivec.recipe.plan import Call, ancestry

FIRST_SEED = "--seed's first value"  # a later seed has files of its own, and so needs no such name


class Tasks:
    """Hands a run's settings and options on to its steps."""

    def __init__(self, settings: Any, options: Mapping[str, Any], records: Records) -> None:
        self._options, self._records = options, records
        own, defaults = flattened(settings), flattened(type(settings)())
        self._changed = {name: spelt(own[name]) for name in own if own[name] != defaults[name]}
        self.replaced: set[str] = set()  # the files that the user put in place, for {--replaced}
        # The run's settings and options, as records spell them.
        self.current = {name: spelt(value) for name, value in own.items()}
        self.current |= {flag(name): str(value) for name, value in options.items()}
        self.current[FIRST_SEED] = str(options["seed"][0])

    def name(self, call: Call) -> str:
        """A task is known by its first output."""
        parameter, _ = call.line.outputs[0]
        path, names = call.given[parameter], call.line.step.outputs[parameter].names
        name = self._records.key(path[0] if isinstance(path, list) else path).lstrip("/")
        return f"{name}/{names[0]}" if names and not glob.has_magic(names[0]) else name

    def task(self, call: Call, seed: int) -> Task:
        step, given = call.line.step, self._given(call)
        is_seeded = "seed" in step.options and "seed" not in (*given, *call.line.passed)
        if is_seeded:
            given["seed"] = str(seed)
        arguments = step.arguments(given)
        inputs, outputs = step.paths(arguments, step.inputs), step.paths(arguments, step.outputs)
        settings = step.recorded(arguments) | {"arguments": digest(list(map(str, inputs)))}
        swept = {each.partition("=")[0] for each in call.variant}
        from_run = [*step.settings, *map(flag, call.line.passed)]
        if is_seeded and seed == self._options["seed"][0]:
            settings[FIRST_SEED] = str(seed)
            from_run.append(FIRST_SEED)
        return Task(
            self.name(call),
            [str(step.script), *step.words(given)],
            [str(file) for name, path in inputs for file in step.inputs[name].files(path)],
            [each for name, path in outputs for each in step.outputs[name].patterns(path)],
            settings,
            [n for n in from_run if n not in swept and settings.get(n, "") == self.current.get(n)],
        )

    def _given(self, call: Call) -> Given:
        """The line's own settings override the run's, and a sweep's override both."""
        step, given = call.line.step, dict(call.given)
        changed = [f"{n}={self._changed[n]}" for n in step.settings if n in self._changed]
        swept = [each for each in call.variant if each.partition("=")[0] in step.settings]
        given["set"] = [*changed, *given.get("set", []), *swept]
        for name in call.line.passed:
            value = self._option(name, call)
            if value in (None, "", []):
                continue
            if isinstance(value, list):
                given[name] = [*given.get(name, []), *map(str, value)]
            else:
                given[name] = str(value)
        return given

    def _option(self, name: str, call: Call) -> Any:
        """What {--name} passes on."""
        if name == "replaced":
            return sorted(self.replaced)
        if name == "sidecars":  # of all that was made for a fold on the way to this call
            per_fold = (each for each in ancestry([call]) if "fold" in each.bound)
            paths = (each.given[n] for each in per_fold for n, _ in each.line.outputs)
            sidecars = (sidecar(Path(path)) for path in paths if isinstance(path, str))
            return [path for path in sidecars if path.exists()]
        if name not in self._options:
            raise InputError(f"{call.line}: run.sh has no option {flag(name)} to pass on")
        return self._options[name]
