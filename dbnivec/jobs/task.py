"""The unit of work that is recorded, skipped when current, and handed to a job."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Task:
    """`run()` writes `outputs`, each atomically, from `inputs` and `settings` and nothing else.

    A Kaldi `.scp` among the inputs stands for the archives that it points into as well.
    """

    name: str
    run: Callable[[], object]
    inputs: Sequence[Path]
    outputs: Sequence[Path]
    settings: Mapping[str, object]
    # Too light to be worth a job: the step runs it in its own process.
    inline: bool = False
    # Given the names of all pending tasks, does their work at once in place of each `run`.
    together: Callable[[list[str]], object] | None = None


def archive(scp: Path) -> list[Path]:
    """Both files of a table that a task writes."""
    return [scp, scp.with_suffix(".ark")]
