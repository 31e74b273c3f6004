"""An experiment: the options and settings of a run, its folds, and where its files lie."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib import import_module
from pathlib import Path
from typing import Any, Generic, TypeVar

from dbnivec.errors import InputError
from dbnivec.files import read_json
from dbnivec.jobs.records import Records
from dbnivec.kaldi.datadir import Utterance, read_data_dir
from dbnivec.kaldi.lists import read_list
from dbnivec.settings import override

S = TypeVar("S")

STATE = ".dbnivec"  # under the work folder: the lock, the last run's options, the records
ALWAYS_TRAIN = "train"  # in utt2fold, an utterance that no fold tests
EVERYTHING = "all"  # the fold behind an exported model: it trains on all and tests nothing
# Stage 2 writes feats.scp and utt2dur, so those that came with the corpus take other names.
GIVEN = {name: f"given_{name}" for name in ("feats.scp", "vad.scp", "utt2dur")}


@dataclass(frozen=True)
class Fold:
    """A split and a seed. `id` is its folder's name: `fold3`, or `fold3_seed1` for a later seed."""

    split: str
    seed: int
    id: str


@dataclass(frozen=True, eq=False)
class Experiment(Generic[S]):
    paper: str
    recipe: Path
    work: Path
    settings: S
    options: Mapping[str, Any]  # run.sh's options by name; paths are absolute strings

    @classmethod
    def load(cls, work: Path) -> "Experiment":
        if not (work / STATE / "run.json").exists():
            raise InputError(f"{work}: no recipe has run here; start with a recipe's run.sh")
        run = read_json(work / STATE / "run.json")
        defaults = import_module(f"dbnivec.{run['paper']}.settings").Settings()
        settings = override(defaults, run["settings"])
        return cls(run["paper"], Path(run["recipe"]), work, settings, run["options"])

    @property
    def data(self) -> Path:
        return self.work / "data"

    @property
    def dir(self) -> Path:
        return self.work / "exp"

    @property
    def state(self) -> Path:
        return self.work / STATE

    @property
    def records(self) -> Records:
        return Records(self.work, self.state / "records")

    @property
    def systems(self) -> list[str]:
        return self.options["systems"]

    @property
    def export(self) -> str | None:
        return self.options["export"]

    @property
    def device(self) -> str:
        return self.options["device"]

    def path_option(self, name: str) -> Path | None:
        return Path(self.options[name]) if self.options.get(name) else None

    @cached_property
    def utt2fold(self) -> dict[str, str]:
        """The split that tests each utterance, or ALWAYS_TRAIN."""
        return read_list(self.dir / "utt2fold")

    @cached_property
    def sets(self) -> dict[str, list[Utterance]]:
        """The data dirs: `train` and `test` where the corpus has its own split, else `all`."""
        names = ["train", "test"] if ALWAYS_TRAIN in self.utt2fold.values() else ["all"]
        return {name: read_data_dir(self.data / name, renamed=GIVEN) for name in names}

    @cached_property
    def utterances(self) -> dict[str, Utterance]:
        found = {each.id: each for group in self.sets.values() for each in group}
        if strangers := sorted(found.keys() - self.utt2fold.keys()):
            raise InputError(f"{self.data}: {strangers[0]} has no fold; pass the dir as --corpus")
        return dict(sorted(found.items()))

    @cached_property
    def folds(self) -> list[Fold]:
        """Every split under every seed."""
        splits = sorted(set(self.utt2fold.values()) - {ALWAYS_TRAIN}, key=lambda s: (len(s), s))
        return [
            Fold(split, seed, split + self.seed_suffix(seed))
            for seed in self.options["seed"]
            for split in splits
        ]

    @property
    def export_fold(self) -> Fold:
        return replace(self.folds[0], split=EVERYTHING, id=EVERYTHING)

    def folds_to_train(self, exported: bool) -> list[Fold]:
        """The folds of a model; one more if the exported system needs it."""
        return [*self.folds, self.export_fold] if exported else self.folds

    def parts(self, folds: Sequence[Fold]) -> list[tuple[Fold, str]]:
        """Each fold with `train`, and with `test` unless it trains on everything."""
        tested = [(fold, "test") for fold in folds if fold.split != EVERYTHING]
        return [(fold, "train") for fold in folds] + tested

    def seed_suffix(self, seed: int) -> str:
        return "" if seed == self.options["seed"][0] else f"_seed{seed}"

    def table(self, stream: str, fold: Fold, part: str) -> Path:
        """The scp of a stream's features for the `train` or `test` part of a fold."""
        return self.dir / stream / fold.split / f"{part}.scp"

    def keys(self, stream: str, fold: Fold, part: str) -> list[str]:
        """The ids in that table, which lacks the skipped utterances."""
        return _keys(self.table(stream, fold, part))

    def folder(self, name: str, fold: Fold) -> Path:
        """Where a system, or a model that systems share, keeps one fold's files."""
        return self.dir / name / fold.id


@cache
def _keys(scp: Path) -> list[str]:
    return list(read_list(scp))
