"""What a recipe's `local/prepare_<paper>.py` is told of the run."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Experiment:
    recipe: Path
    data: Path  # where the data dirs go
    dir: Path  # and where exp/ is
    settings: Any  # only those that stage 1 declares: `classes` and `given_features`, or `tones`
    options: Mapping[str, Any]  # `corpus`, `test_corpus`, `encoding`, and the script's own

    @property
    def work(self) -> Path:
        return self.data.parent

    def path_option(self, name: str) -> Path | None:
        return Path(self.options[name]) if self.options.get(name) else None
