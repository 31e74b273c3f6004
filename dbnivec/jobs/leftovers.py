"""What earlier runs made and this one does not: still current, or stale."""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from dbnivec.jobs.fingerprints import status
from dbnivec.jobs.records import Records

STALE = "stale"  # under the work folder


class Leftovers:
    """The tasks on record other than those `planned`, held against this run's `settings`."""

    def __init__(
        self, records: Records, planned: Collection[str], settings: Mapping[str, str]
    ) -> None:
        self._records, self._settings, self._planned = records, settings, planned
        self._tasks = {name: records.read(name) for name in records.names() if name not in planned}
        self._makers = {key: name for name, task in self._tasks.items() for key in task["outputs"]}
        self._reasons: dict[str, str | None] = {}

    def makers(self, key: str) -> list[str]:
        """The tasks that left a file, or a folder's files, as they are. None for the user's own."""
        keys = [key]
        if Path(self._records.path(key)).is_dir():
            keys = [each for each in self._makers if each.startswith(f"{key}/")]
        names = ((self._makers.get(each), self._records.path(each)) for each in keys)
        return [n for n, path in names if n and self._records.wrote(self._tasks[n], path)]

    def stale(self, name: str) -> str | None:
        """Why the task, or one that it rests on, would now give something else."""
        if name not in self._reasons:
            self._reasons[name] = None  # meanwhile, should records rest on each other in a circle
            task = self._tasks[name]
            inherited = self._settings.keys() & task.get("inherited", ())
            settings = {key: self._settings[key] for key in inherited}
            makers = (n for key in task["inputs"] if key in self._makers for n in self.makers(key))
            own = self._records.outdated(task, settings, task.get("command", [""])[0])
            self._reasons[name] = own or self.any_stale(makers)
        return self._reasons[name]

    def any_stale(self, names: Iterable[str]) -> str | None:
        """The reason of the first that is stale."""
        return next((reason for reason in map(self.stale, names) if reason), None)

    def set_aside(self, pattern: str = "") -> list[str]:
        """Move the outputs of the stale tasks whose names match to stale/, and list them."""
        records, moved = self._records, []
        stale = [name for name in self._tasks if re.search(pattern, name) and self.stale(name)]
        if not stale:
            return []
        current = {key for name in self._planned for key in records.read(name)["outputs"]}
        for name in stale:
            task = self._tasks[name]
            paths = {key: records.path(key) for key in task["outputs"] if key not in current}
            left = [key for key, path in paths.items() if status(path)]
            ours = [key for key in left if key != paths[key] and records.wrote(task, paths[key])]
            for key in ours:  # not the user's edits, nor what lies outside the work folder
                _move(records.work / key, records.work / STALE / key)
            if ours == left:
                records.file(name).unlink()
            moved += ours
        return moved


def _move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(source, target)  # exp/ may be a link to another disk
    with suppress(OSError):  # folders that are now empty go too
        for folder in source.parents:
            folder.rmdir()
