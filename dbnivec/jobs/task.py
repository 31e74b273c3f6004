"""The unit of work that is recorded, skipped when current, and handed to a job."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Task:
    """`command` writes `outputs` from `inputs` and `settings`, and from nothing else."""

    name: str
    command: Sequence[str]  # a Python script and its arguments
    inputs: Sequence[str]  # a Kaldi scp stands for the archives that it points into as well
    outputs: Sequence[str]  # glob patterns of all that it may write
    settings: Mapping[str, str]
    # The settings that are simply the run's own. They tell when an earlier run's task is stale.
    inherited: Sequence[str] = field(default_factory=list)
