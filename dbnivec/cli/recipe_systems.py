"""Which systems --systems and --export ask for. A system is whatever a stage list can score."""

import re
import sys
from collections.abc import Sequence
from dataclasses import replace

from dbnivec.cli.recipe_options import PAPERS
from dbnivec.errors import InputError
from dbnivec.recipe.driver import Run
from dbnivec.recipe.plan import Unavailable

GROUPS = ("paper", "all")
DBN_VARIANT = re.compile(r"dbn_(top|smooth)\d")


def select_systems(runs: Sequence[Run]) -> list[Run]:
    """With two papers, as in the demo, each takes the systems that it has, if any."""
    asked, export = runs[0].options["systems"], runs[0].options["export"]
    if export in GROUPS:
        raise InputError("--export takes one system")
    choices = [_Systems(run) for run in runs]
    baseline = (runs[0].options["baseline"] or "").partition("@")[0]
    for name in [*(asked or []), export, baseline]:
        if name and name not in GROUPS and all(each.lacks(name) for each in choices):
            known = ", ".join(name for each in choices for name in each.named("all"))
            raise InputError(
                f"there is no system {name}, since no stage writes {choices[0].lacks(name)}; "
                f"choose from {known}, or paper or all"
            )
    return [run for each in choices if (run := each.chosen(asked, export, baseline))]


class _Systems:
    def __init__(self, run: Run) -> None:
        self.run, self.paper = run, PAPERS[run.settings.PAPER]
        self.plan = replace(run, options={**run.options, "folds": None}).plan()
        outputs = (path for line in run.lines for _, path in line.outputs)
        folders = (match[1] for path in outputs if (match := re.match(r"exp/([^/{]+)/", path)))
        names = [name for name in dict.fromkeys(folders) if name not in self.paper.OURS]
        self.added = [name for name in names if not self.lacks(name)]  # the user's own systems
        for name in names:
            if (missing := self._missing(self._scores(name))) and missing.named:
                print(
                    f"warning: the system {name} is left out, since no stage writes {missing.path}",
                    file=sys.stderr,
                )
        for name in run.options["vectors"]:
            if name in (*self.paper.OURS, *GROUPS, *names) or DBN_VARIANT.match(name):
                raise InputError(f"--vectors: the stage list uses the name {name}; choose another")

    def _scores(self, name: str) -> str:
        return f"exp/{name}/{self.plan.placeholders.splits[0]}/scores.scp"

    def _missing(self, path: str) -> Unavailable | None:
        try:
            self.plan.source(path)
        except Unavailable as missing:
            return missing
        return None

    def lacks(self, name: str) -> str | None:
        """A file that the system's scores would need, and that nothing gives."""
        missing = self._missing(self._scores(name))
        return missing.path if missing else None

    def named(self, word: str) -> list[str]:
        """The systems that a word of --systems stands for. A fusion brings its members."""
        if word in GROUPS:
            return self.paper.PAPER if word == "paper" else [*self.paper.all_systems(), *self.added]
        return [] if self.lacks(word) else [*word.split("+"), word]

    def chosen(self, asked: Sequence[str] | None, export: str | None, baseline: str) -> Run | None:
        export = export if export and not self.lacks(export) else None
        if export and self._missing(f"exp/{export}/model"):
            raise InputError(
                f"--export: no stage packs {export} into a final.recogniser, so it cannot be "
                "exported; choose another system"
            )
        words = [export] if export else []
        if self.run.options["folds"] != "none":
            words = [*(asked or ["paper", *self.added]), *self.run.options["vectors"], *words]
        if not (names := [name for word in words for name in self.named(word)]):
            return None
        names = list(dict.fromkeys([*self.paper.ALWAYS, *names, *self.named(baseline)]))
        options = {**self.run.options, "systems": names, "export": export}
        if self.lacks(baseline):  # it is the other paper's
            options["baseline"] = None
        self.paper.check(self.run.settings, options)
        unwanted = [name for name in [*self.paper.OURS, *self.added] if name not in names]
        run = replace(self.run, options=options, unwanted_systems=unwanted)
        run.plan().wanted(unwanted)  # refuses a list that has a gap
        return run
