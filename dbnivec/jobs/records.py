"""What each task was last run with, and so whether its outputs can still be trusted."""

import glob
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.jobs.fingerprints import differs, digest, fingerprint, status, with_archives
from dbnivec.jobs.lock import STATE
from dbnivec.jobs.sources import source_digests
from dbnivec.jobs.task import Task
from dbnivec.version import __version__

NEW, UNFINISHED = "not run yet", "the last attempt did not finish"
Record = dict[str, Any]


class Records:
    """One JSON file a task. It claims the outputs before they are written and vouches after.

    Files inside the work folder are named from there.
    """

    def __init__(self, work: Path, library_counts: bool = True) -> None:
        self.work, self.folder = work, work / STATE / "records"
        self.library_counts = library_counts  # whether an edit of dbnivec itself makes tasks stale
        self._root = f"{work}{os.sep}"
        self._earlier: dict[str, list[Any]] | None = None

    def stale(self, task: Task) -> str | None:
        """Why the task's outputs do not follow from its inputs and settings; None if they do."""
        if not (record := self.read(task.name)):
            return NEW
        if reason := self.outdated(record, task.settings, task.command[0]):
            return reason
        for key, then in record["outputs"].items():
            if not status(path := self.path(key)):
                return f"{key} is missing"
            if differs(path, then) and self._is_a_tasks(path):
                return f"another task has written {key}"
        if record.get("declared") != digest(task.inputs):  # or no scp need be read for its archives
            inputs = set(map(self.key, with_archives(task.inputs)))
            if changed := inputs ^ record["inputs"].keys():
                key = min(changed)
                return f"{key} is a new input" if key in inputs else f"{key} is no longer an input"
        if (record["settings"], record["patterns"]) != (task.settings, self._keys(task.outputs)):
            return "its arguments changed"
        return None

    def outdated(self, record: Record, settings: Mapping[str, str], script: str) -> str | None:
        """What has changed since a record was made: the code, one of `settings`, or an input."""
        if not record["finished"]:
            return UNFINISHED
        if record["version"] != __version__:
            return f"made by dbnivec {record['version']}"
        if record["work"] != str(self.work):
            return "the work folder has moved"
        own, library = source_digests(script)
        if own != record["source"][0] and status(script):
            return f"{Path(script).name} changed"
        if library != record["source"][1] and status(script) and self.library_counts:
            return "dbnivec's source changed"
        for name, old in record["settings"].items():
            if name != "arguments" and settings.get(name, old) != old:
                if name.startswith("the "):  # a digest, such as that of the corpus
                    return f"{name} changed"
                return f"{name} changed from {old} to {settings[name]}"
        changed = (key for key, then in record["inputs"].items() if differs(self.path(key), then))
        return next((f"{key} changed" for key in changed), None)

    def edited(self, task: Task) -> list[str]:
        """The task's outputs that the user has written or changed."""
        record, paths = self.read(task.name), _matches(task.outputs)
        return [path for path in paths if not (self.wrote(record, path) or self._is_a_tasks(path))]

    def make_room(self, task: Task) -> Iterator[str]:
        """Move edited outputs aside and tell of each. Refuse if a file was never a task's."""
        for path in self.edited(task):
            if not self._claims(path):
                raise InputError(f"{path}: dbnivec did not write it; move it or use another --work")
            backups = (Path(f"{path}.edited{n}") for n in itertools.count(1))
            backup = Path(path).rename(next(each for each in backups if not each.exists()))
            yield f"{self.key(path)} was edited; kept as {backup.name}"

    @contextmanager
    def recording(self, task: Task) -> Iterator[None]:
        """Run the task inside this block."""
        before = {path: status(path) for path in _matches(task.outputs)}
        record = {
            "finished": False,
            "version": __version__,
            "work": str(self.work),
            "command": task.command,
            "source": source_digests(task.command[0]),
            "settings": task.settings,
            "inherited": task.inherited,
            "declared": digest(task.inputs),
            "inputs": self._fingerprints(with_archives(task.inputs)),
            "patterns": self._keys(task.outputs),
            "outputs": self.read(task.name).get("outputs", {}),
        }
        write_json(self.file(task.name), record)
        litter = (
            f"{folder}/.{name}.*.partial" for folder, name in map(os.path.split, task.outputs)
        )
        for path in _matches(litter):
            Path(path).unlink()
        try:
            yield
            # What the task no longer writes, such as another corpus's `segments`, must not linger.
            for path, earlier in before.items():
                if status(path) == earlier and not Path(path).is_symlink():  # as `ln -sf` makes
                    Path(path).unlink()
            if not _matches(task.outputs):
                raise InputError(f"{task.command[0]}: did not write {task.name}, which it declares")
        except Exception:
            # Say what it left, so that a file which the user now puts there is known to be theirs.
            with suppress(OSError):
                self._close(task, record | {"failed": True})
            raise
        self._close(task, record | {"finished": True})

    def _close(self, task: Task, record: Record) -> None:
        outputs = self._fingerprints(_matches(task.outputs))
        write_json(self.file(task.name), record | {"outputs": outputs})

    def arrived(self, task: Task) -> bool:
        """Whether this machine sees all that the task wrote on another."""
        record = self.read(task.name)
        return record.get("finished", False) and not self.stale(task) and not self.edited(task)

    def wrote(self, record: Record, path: str) -> bool:
        """Whether the file is as the record's task left it, or that task was killed."""
        key = self.key(path)
        if record and not (record["finished"] or record.get("failed")):
            patterns = record.get("patterns", map(glob.escape, record["outputs"]))
            return any(fnmatchcase(key, pattern) for pattern in patterns)
        return key in record.get("outputs", ()) and not differs(path, record["outputs"][key])

    def names(self) -> list[str]:
        found = glob.iglob("**/*.json", root_dir=self.folder, recursive=True)  # noqa: PTH207
        return sorted(name.removesuffix(".json") for name in found)

    def read(self, name: str) -> Record:
        try:
            return read_json(self.file(name))
        except (FileNotFoundError, NotADirectoryError):
            return {}

    def file(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def key(self, path: str) -> str:
        return path.removeprefix(self._root)

    def path(self, key: str) -> str:
        return key if key.startswith(os.sep) else self._root + key

    def _keys(self, patterns: Iterable[str]) -> list[str]:
        return [each.removeprefix(glob.escape(self._root)) for each in patterns]

    def _fingerprints(self, paths: Iterable[str]) -> dict[str, Any]:
        return {self.key(path): fingerprint(path) for path in paths}

    def _is_a_tasks(self, path: str) -> bool:
        """Whether some task left the file like this, perhaps under an earlier stage list."""
        return any(then is None or not differs(path, then) for then in self._claims(path))

    def _claims(self, path: str) -> list[Any]:
        """The fingerprints that any task has left the file with."""
        if self._earlier is None:
            self._earlier = {}
            for name in self.names():
                for key, then in self.read(name)["outputs"].items():
                    self._earlier.setdefault(key, []).append(then)
        return self._earlier.get(self.key(path), [])


def _matches(patterns: Iterable[str]) -> list[str]:
    return [path for pattern in patterns for path in sorted(glob.glob(pattern))]  # noqa: PTH207
