"""A step's pending tasks, of which each job takes the next free one until none is left.

The queue is a folder, so it works wherever the jobs share a disk. A result never depends on
which job took the task, and so neither on the number of jobs nor on the launcher.
"""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json, write_text
from dbnivec.jobs.processes import follow_parent
from dbnivec.jobs.task import Task


@dataclass(frozen=True)
class Queue:
    """Task N is the file N.todo, then N.jobJ while job J has it, then N.done or N.refused."""

    folder: Path

    def fill(self, tasks: Sequence[Task]) -> None:
        for number, task in enumerate(tasks):
            write_json(self.folder / f"{number:06d}.todo", asdict(task))

    def count(self, state: str) -> int:
        return len(self._files(state))

    def refusals(self) -> list[str]:
        return list(dict.fromkeys(path.read_text("utf-8") for path in self._files("refused")))

    def work(self, job: int, perform: Callable[[Task], None]) -> int:
        """Be one job, and return its exit status. It ends if the queue goes, on any machine."""
        follow_parent(self.folder.exists)
        refused = False
        for path in self._taken(job):
            task = Task(**read_json(path))
            print(shlex.join(task.command), flush=True)
            try:
                perform(task)
                path.rename(path.with_suffix(".done"))
            except (InputError, OSError) as error:
                # Go on, so that one run tells the user of every bad file.
                print(error, flush=True)
                write_text(path.with_suffix(".refused"), str(error))
                refused = True
        return int(refused)

    def _taken(self, job: int) -> Iterator[Path]:
        yield from self._files(f"job{job}")  # what this job had when the cluster pre-empted it
        for path in self._files("todo"):
            try:
                taken = path.rename(path.with_suffix(f".job{job}"))
            except FileNotFoundError:
                continue
            yield taken

    def _files(self, state: str) -> list[Path]:
        return sorted(self.folder.glob(f"*.{state}"))
