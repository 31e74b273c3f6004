"""From stage lines to the calls that a run needs. As in make, it starts from what is wanted.

A line that no other line reads from, such as the scoring, is wanted. Each of its inputs comes
from the line whose output matches it, and so on back to the corpus.
"""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.pipeline.configuration import split_assignment
from dbnivec.pipeline.step import Given
from dbnivec.recipe.stage_list import (
    PLACEHOLDER,
    Bound,
    Line,
    NoFolds,
    NotGiven,
    Placeholders,
    as_list,
)

IN_WORK = ("data/", "exp/")  # paths that always count from the work folder
Variant = tuple[str, ...]  # one combination of --sweep's values, each as NAME=VALUE


@dataclass(eq=False)
class Call:
    """A line with its placeholders filled in."""

    line: Line
    bound: Bound
    variant: Variant = ()  # the swept settings that reach it
    given: Given = field(default_factory=dict)
    needs: list["Call"] = field(default_factory=list)
    found: list[str] = field(default_factory=list)  # inputs that no line writes


class Unavailable(Exception):
    """No line writes `path`, and it is not there. It lies `depth` lines before what is wanted.

    `named` says that a line spells out what is wanted, and does not just have a free name for it.
    """

    def __init__(self, path: str, depth: int = 0, named: bool = False) -> None:
        self.path, self.depth, self.named = path, depth, named


class Plan:
    def __init__(
        self, lines: Sequence[Line], placeholders: Placeholders, work: Path, recipe: Path
    ) -> None:
        self.lines, self.placeholders, self.work, self.recipe = lines, placeholders, work, recipe
        sweeps: Mapping[str, list[str]] = placeholders.options["sweep"]
        choices = [[f"{name}={value}" for value in values] for name, values in sweeps.items()]
        self.variants: list[Variant] = list(product(*choices))
        # Where several lines could write a path, the one that spells most of it out is asked first.
        ranked = sorted(lines, key=lambda line: len(self._wildcards(line)))
        self._writers = [
            (line, placeholders.regex(path, line.step.outputs[name].names))
            for line in ranked
            for name, path in line.outputs
        ]
        self.gaps: dict[
            str, str
        ] = {}  # for a path that a line could write, the input that it lacks
        self._calls: dict[object, Call] = {}
        self._sources: dict[object, Call | Unavailable | None] = {}

    def _wildcards(self, line: Line) -> list[str]:
        return [name for name in line.varies_by if self.placeholders.choices(name) is None]

    def wanted(self, unwanted_systems: Iterable[str]) -> list[Call]:
        """The calls of the lines whose outputs no other line reads."""
        unwanted = tuple(f"exp/{name}/" for name in unwanted_systems)
        calls = []
        for line in self.lines:
            if self._is_read(line) or line.outputs[0][1].startswith(unwanted):
                continue
            for bound, variant in product(self.placeholders.every(line.varies_by), self.variants):
                try:
                    calls.append(self._call(line, bound, variant))
                except (NotGiven, NoFolds):
                    continue
                except Unavailable as missing:
                    if "system" not in bound:
                        raise InputError(
                            f"{line} needs {missing.path}, which is missing and which no stage "
                            "writes; add the stage or the file"
                        ) from None
        return calls

    def _is_read(self, line: Line) -> bool:
        def example(name: str) -> str:
            return (self.placeholders.choices(name) or ["1"])[0]

        examples = [PLACEHOLDER.sub(lambda m: example(m[1]), path) for _, path in line.outputs]
        readers = (path for other in self.lines if other is not line for _, path in other.inputs)
        templates = (path.replace("{export}", "{system}") for path in readers if "/" in path)
        patterns = map(self.placeholders.regex, templates)
        return any(pattern.fullmatch(path) for pattern in patterns for path in examples)

    def source(self, path: str, variant: Variant | None = None) -> Call | None:
        """The call that writes `path`; None if it is simply there. Raises Unavailable."""
        variant = self.variants[0] if variant is None else variant
        if (key := (path, variant)) not in self._sources:
            self._sources[key] = Unavailable(path)  # meanwhile, so that no line feeds on itself
            try:
                self._sources[key] = self._search(path, variant)
            except NoFolds:
                del self._sources[key]
                raise
        if isinstance(source := self._sources[key], Unavailable):
            raise source
        return source

    def _search(self, path: str, variant: Variant) -> Call | Unavailable | None:
        missing = Unavailable(path)
        for line, regex in self._writers:
            if match := regex.fullmatch(path):
                try:
                    return self._call(line, match.groupdict(), variant)
                except NotGiven:
                    continue
                except Unavailable as deeper:
                    # Of several lines, the one that comes closest tells what is missing.
                    named = not self._wildcards(line)
                    if deeper.path != path and (named, deeper.depth) >= (
                        missing.named,
                        missing.depth,
                    ):
                        missing = Unavailable(deeper.path, deeper.depth + 1, named)
                        self.gaps[path] = deeper.path
        return None if self._existing(path) else missing

    def _existing(self, path: str) -> Path | None:
        """data/ and exp/ are the work folder's. Anything else is first sought in the recipe's."""
        folders = [self.work] if path.startswith(IN_WORK) else [self.recipe, self.work]
        return next((folder / path for folder in folders if (folder / path).exists()), None)

    def _call(self, line: Line, bound: Bound, variant: Variant) -> Call:
        call, step = Call(line, bound), line.step
        is_summary = any("{systems}" in path for _, path in line.inputs)  # of every variant at once
        for name, template in line.inputs:
            try:
                paths = list(self._inputs(call, template, None if is_summary else variant))
            except NoFolds:
                if step.is_positional(name) or step.takes_many(name):
                    raise
                continue
            if step.takes_many(name):
                call.given.setdefault(name, []).extend(paths)
            elif len(paths) == 1:
                call.given[name] = paths[0]
            else:
                raise InputError(f"{line}: {template} is several files, but {name} takes one")
        if not is_summary:
            inherited = {each for need in call.needs for each in need.variant}
            own = {each for each in variant if split_assignment(each)[0] in step.settings}
            call.variant = tuple(each for each in variant if each in own | inherited)
        for name, value in line.given.items():
            if name not in step.inputs:
                filled = [self._filled(name, each, call) for each in as_list(value)]
                call.given[name] = filled if isinstance(value, list) else filled[0]
        return self._calls.setdefault((line, *sorted(bound.items()), call.variant), call)

    def _inputs(self, call: Call, template: str, variant: Variant | None) -> Iterator[str]:
        """The full paths that `template` stands for. Notes in `call` where each comes from."""
        variants = self.variants if "{systems}" in template else [variant or self.variants[0]]
        seen = set()
        for path, each in product(self.placeholders.fill(template, call.bound), variants):
            source = self.source(path, each)
            place = self._place(path, source.variant) if source else str(self._existing(path))
            if place not in seen:
                seen.add(place)
                if source:
                    call.needs.append(source)
                else:
                    call.found.append(place)
                yield place

    def _filled(self, name: str, value: str | bool, call: Call) -> str | bool:
        if isinstance(value, bool):
            return value
        text = ",".join(self.placeholders.fill(value, call.bound, is_text=True))
        if name in call.line.step.outputs:
            return self._place(os.path.normpath(text), call.variant)
        return str(self.recipe / text) if name == "config" else text

    def _place(self, path: str, variant: Variant) -> str:
        """In a sweep, exp/ivector/... becomes exp/ivector@ivector.dim=20/..."""
        if variant:
            mark = "".join(f"@{each}" for each in variant).replace("/", "_").replace(" ", "")
            parts = path.split("/")
            if len(parts) > 2:
                parts[1] += mark
            else:  # exp/items.tsv keeps its suffix
                stem, suffix = os.path.splitext(parts[-1])  # noqa: PTH122
                parts[-1] = stem + mark + suffix
            path = "/".join(parts)
        return os.path.join(self.work, path)  # noqa: PTH118


def ancestry(calls: Iterable[Call]) -> list[Call]:
    """The calls and all that they need, each after what it needs."""
    found: dict[Call, None] = {}

    def visit(call: Call) -> None:
        if call not in found:
            for need in call.needs:
                visit(need)
            found[call] = None

    for call in calls:
        visit(call)
    return list(found)


def batches(calls: Sequence[Call], lines: Sequence[Line]) -> Iterator[list[Call]]:
    """Calls of one step and stage that do not need each other, in the order of the stages."""
    rank = {line: (line.stage, number) for number, line in enumerate(lines)}
    waiting = sorted(calls, key=lambda call: rank[call.line])
    while waiting:
        pending = set(waiting)
        ready = [call for call in waiting if pending.isdisjoint(call.needs)]
        first = ready[0].line
        batch = [c for c in ready if (c.line.step, c.line.stage) == (first.step, first.stage)]
        yield batch
        done = set(batch)
        waiting = [call for call in waiting if call not in done]
