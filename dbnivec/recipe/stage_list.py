"""The `stage` lines of a run.sh, and the placeholders in them. docs/steps.md lists those."""

import fnmatch
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from dbnivec.corpus.folds import EVERYTHING
from dbnivec.errors import InputError
from dbnivec.pipeline.step import Given, Step, load_step

PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")
PASSED_TO_ALL = ("device", "channel", "encoding")  # run.sh's options, for any step that has them
PLURALS = ("shards", "folds", "splits", "members", "systems", "_seeds")
Bound = Mapping[str, str]  # the values of a line's placeholders, in one of its tasks


class NotGiven(Exception):
    """The line needs an option that run.sh was not given."""


class NoFolds(Exception):
    """The line is about test folds, and the run has none."""


@dataclass(frozen=True, eq=False)
class Line:
    stage: int
    step: Step
    given: Given  # with its placeholders
    passed: tuple[str, ...]  # the options of run.sh that it passes on

    @classmethod
    def read(cls, words: Sequence[str], recipe: Path) -> "Line":
        """From the words after `stage`."""
        try:
            if len(words) < 3 or not words[0].isdecimal():
                raise InputError("write `stage NUMBER STEP ARGUMENTS...`")
            step = load_step(_find(words[1], recipe))
            passed = [word for word in words if re.fullmatch(r"\{--[\w-]+\}", word)]
            given = step.parse([word for word in words[2:] if word not in passed])
            names = [word[3:-1].replace("-", "_") for word in passed]
            for word, name in zip(passed, names, strict=True):
                if name not in {*step.options, *step.inputs}:
                    raise InputError(f"has no option {word[1:-1]}; see its --help")
        except InputError as error:
            raise InputError(f"stage {' '.join(words[:2])}: {error}") from None
        names += [name for name in PASSED_TO_ALL if name in step.options and name not in given]
        return cls(int(words[0]), step, given, tuple(names))

    def __str__(self) -> str:
        return f"stage {self.stage} {self.step.script.name}"

    def templates(self, names: Mapping[str, Any]) -> list[tuple[str, str]]:
        """Each path that the line gives for these parameters, with its parameter."""
        lists = {name: as_list(self.given[name]) for name in names if name in self.given}
        return [(name, os.path.normpath(each)) for name, paths in lists.items() for each in paths]

    @cached_property
    def inputs(self) -> list[tuple[str, str]]:
        return self.templates(self.step.inputs)

    @cached_property
    def outputs(self) -> list[tuple[str, str]]:
        return self.templates(self.step.outputs)

    @cached_property
    def varies_by(self) -> list[str]:
        """The placeholders of its outputs: it has a task for each of their values."""
        return list(dict.fromkeys(n for _, path in self.outputs for n in PLACEHOLDER.findall(path)))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _find(name: str, recipe: Path) -> str:
    folders = [recipe, recipe / "local", *map(Path, os.get_exec_path())]
    for path in (folder / name for folder in folders):
        if path.is_file():
            if path.suffix != ".py":
                raise InputError("is no Python step; run other programs through run_command.py")
            return str(path.absolute())
    raise InputError(f"there is no such script in {recipe}, in its local/ or on PATH")


@dataclass(frozen=True)
class Placeholders:
    """What the placeholders stand for in one run."""

    options: Mapping[str, Any]  # run.sh's
    splits: Sequence[str]
    shards: Sequence[str]
    _regexes: dict[str, re.Pattern] = field(default_factory=dict, init=False)

    @cached_property
    def seeds(self) -> dict[str, int]:
        """By their mark in file names, which the first seed does without."""
        first, *later = self.options["seed"]
        return {"": first} | {f"_seed{seed}": seed for seed in later}

    @cached_property
    def folds(self) -> dict[str, tuple[str, str]]:
        """Every split under every seed, and the fold that trains on all data."""
        tested = {split + seed: (split, seed) for seed in self.seeds for split in self.splits}
        return tested | {EVERYTHING: (EVERYTHING, "")}

    def seed(self, bound: Bound) -> int:
        return self.seeds[self.values("_seed", bound)[0]]

    def values(self, name: str, bound: Bound, is_text: bool = False) -> list[str]:
        """One for most placeholders, and several for the plural ones.

        In an option's text any other braces stay, such as those of ${HOME} and awk's {print}.
        """
        split, seed = self.folds.get(bound.get("fold", ""), (None, bound.get("_seed", "")))
        if name in bound:
            return [bound[name]]
        if name in ("folds", "splits", "first_fold") and not self.splits:
            raise NoFolds
        match name:
            case "split" if split:
                return [split]
            case "_seed":
                return [seed]
            case "_seeds":
                return list(self.seeds)
            case "folds":
                return [each + seed for each in self.splits]
            case "first_fold":
                return [self.splits[0]]
            case "splits" | "shards":
                return list(getattr(self, name))
            case "members":
                return (bound.get("system") or self.values("export", bound)[0]).split("+")
            case "vectors":
                given = self.options["vectors"].get(bound.get("system"))
            case _ if name in self.options:
                given = self.options[name]
            case _ if is_text and self.choices(name) is None:
                return [f"{{{name}}}"]
            case _:
                raise InputError(f"{{{name}}} stands in an input, so put it in an output too")
        if not given:
            raise NotGiven
        return [str(each) for each in as_list(given)]

    def fill(self, template: str, bound: Bound, is_text: bool = False) -> list[str]:
        if "{" not in template:
            return [template]
        pieces = PLACEHOLDER.split(template)  # text, name, text, ...
        choices = [self.values(p, bound, is_text) if i % 2 else [p] for i, p in enumerate(pieces)]
        return ["".join(each) for each in product(*choices)]

    def choices(self, name: str) -> list[str] | None:
        """What a placeholder in an output can be; None if it is whatever is asked for."""
        if name in self.options and name not in (*PLURALS, "vectors"):
            return [str(self.options[name])] if self.options[name] else []
        known = {
            "fold": self.folds,
            "split": [*self.splits, EVERYTHING],
            "part": ["train", "test"],
            "shard": self.shards,
            "_seed": self.seeds,
        }
        return list(known[name]) if name in known else None

    def every(self, names: Sequence[str]) -> Iterator[Bound]:
        """The tasks of a line that no other asks for: one for each test fold, system and so on."""
        known = {name: self.choices(name) or [] for name in names}
        known["system"] = self.options["systems"]
        choices = [[each for each in known[name] if each != EVERYTHING] for name in names]
        return (dict(zip(names, each, strict=True)) for each in product(*choices))

    def regex(self, template: str, names: Sequence[str] = ()) -> re.Pattern:
        """For the path of an output, and in a folder for its files `names` and their folders."""
        if (key := "\0".join([template, *names])) not in self._regexes:
            pieces, seen = PLACEHOLDER.split(template), set[str]()
            for i, piece in enumerate(pieces):
                pieces[i] = self._group(piece, seen) if i % 2 else re.escape(piece)
            inside = [name.split("/") for name in names]
            below = {"/".join(parts[: n + 1]) for parts in inside for n in range(len(parts))}
            tail = "|".join("/" + fnmatch.translate(each) for each in below)
            self._regexes[key] = re.compile(f"{''.join(pieces)}(?:{tail}|)")
        return self._regexes[key]

    def _group(self, name: str, seen: set[str]) -> str:
        if name in seen:
            return f"(?P={name})"
        seen.add(name)
        choices = None if name == "shard" else self.choices(name)  # there may be thousands
        if choices is None:
            pattern = "[0-9]+" if len(name) == 1 else "[^/]+"
        else:
            pattern = "|".join(map(re.escape, choices)) if choices else "(?!)"
        return f"(?P<{name}>{pattern})"
