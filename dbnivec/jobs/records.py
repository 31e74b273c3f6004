"""What each task was last run with, and so whether its outputs can still be trusted."""

import glob
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, is_dataclass
from pathlib import Path
from typing import Any

from dbnivec import __version__
from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.jobs.fingerprints import Fingerprint, fingerprint, with_archives
from dbnivec.jobs.task import Task

NEW = "not run yet"


class Records:
    """One JSON file a task. It claims the outputs before they are written and vouches after."""

    def __init__(self, work: Path, folder: Path) -> None:
        self.work = work
        self.folder = folder

    def stale(self, task: Task) -> str | None:
        """Why the task's outputs do not follow from its inputs and settings; None if they do."""
        record = self._read(task)
        if not record:
            return NEW
        if not record["finished"]:
            return "the last attempt did not finish"
        if record["version"] != __version__:
            return f"made by dbnivec {record['version']}"
        if record["work"] != str(self.work):
            return "the work folder has moved"
        old, new = record["settings"], _flat(task.settings)
        for name in {**old, **new}:
            if old.get(name) != new.get(name):
                values = f" from {old.get(name)} to {new.get(name)}"
                return f"{name} changed{values * (not name.startswith('the '))}"
        for path in task.outputs:
            if not path.exists() or self._key(path) not in record["outputs"]:
                return f"{self._key(path)} is missing"
        inputs = {self._key(path): path for path in with_archives(task.inputs)}
        for key, path in inputs.items():
            if key not in record["inputs"] or _differs(path, record["inputs"][key]):
                return f"{key} changed"
        dropped = sorted(record["inputs"].keys() - inputs.keys())
        return f"{dropped[0]} is no longer an input" if dropped else None

    def edited(self, task: Task) -> list[Path]:
        """The task's outputs that somebody else has written or changed."""
        ours = self._read(task).get("outputs", {})
        return [path for path in task.outputs if path.exists() and not self._is_ours(path, ours)]

    def make_room(self, task: Task) -> Iterator[str]:
        """Move edited outputs aside and tell of each. Refuse if a file was never the task's."""
        claimed = self._read(task).get("outputs", {})
        for path in self.edited(task):
            if self._key(path) not in claimed:
                raise InputError(f"{path}: dbnivec did not write it; move it or use another --work")
            backups = (path.with_name(f"{path.name}.edited{n}") for n in itertools.count(1))
            backup = path.rename(next(each for each in backups if not each.exists()))
            yield f"{self._key(path)} was edited; kept as {backup.name}"

    @contextmanager
    def recording(self, task: Task) -> Iterator[None]:
        """Run the task inside this block."""
        earlier = self._read(task).get("outputs", {})
        keys = [self._key(path) for path in task.outputs]
        record = {
            "finished": False,
            "version": __version__,
            "work": str(self.work),
            "settings": _flat(task.settings),
            "inputs": self._fingerprints(with_archives(task.inputs)),
            "outputs": earlier | dict.fromkeys(keys),
        }
        write_json(self._path(task), record)
        for path in task.outputs:
            for litter in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
                litter.unlink()
        yield
        # What the task no longer writes, such as another corpus's `segments`, must not linger.
        for key in earlier.keys() - keys:
            if self._is_ours(self.work / key, earlier):
                (self.work / key).unlink(missing_ok=True)
        outputs = self._fingerprints(task.outputs)
        write_json(self._path(task), record | {"finished": True, "outputs": outputs})

    def _is_ours(self, path: Path, outputs: Mapping[str, Any]) -> bool:
        key = self._key(path)
        return key in outputs and (outputs[key] is None or not _differs(path, outputs[key]))

    def _fingerprints(self, paths: Sequence[Path]) -> dict[str, Fingerprint | None]:
        return {self._key(path): fingerprint(path) for path in paths}

    def _key(self, path: Path) -> str:
        return str(path).removeprefix(f"{self.work}{os.sep}")

    def _path(self, task: Task) -> Path:
        return self.folder / f"{task.name}.json"

    def _read(self, task: Task) -> dict[str, Any]:
        return read_json(self._path(task)) if self._path(task).exists() else {}


def _differs(path: Path, recorded: Sequence[str] | None) -> bool:
    earlier = Fingerprint(*recorded) if recorded else None
    now = fingerprint(path, earlier)
    return (now and now.digest) != (earlier and earlier.digest)


def _flat(settings: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Nested settings under dotted names, so that a change can be named."""
    flat: dict[str, str] = {}
    for name, value in settings.items():
        if is_dataclass(value) and not isinstance(value, type):
            value = asdict(value)
        if isinstance(value, Mapping):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = str(value)
    return flat
