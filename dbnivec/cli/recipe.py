"""What a recipe's run.sh does before its first stage: options, settings, and the lock."""

import os
import platform
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import asdict
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

from dbnivec.cli.recipe_options import recipe_parser
from dbnivec.errors import InputError, reported
from dbnivec.files import read_json, read_text, write_json, write_text
from dbnivec.jobs import queue
from dbnivec.jobs.task import Task
from dbnivec.kaldi.conf import parse_conf
from dbnivec.pipeline.experiment import STATE, Experiment
from dbnivec.pipeline.step import INSIDE_RUN, LOCAL_LAUNCHER, lock
from dbnivec.settings import override, parse, to_toml

PACKAGES = "dbnivec numpy scipy numba torch scikit-learn soundfile soxr kaldiio pypinyin rjieba"
NOT_REPEATED = ("work", "config", "stage", "stop_stage")


def main(root: Path, recipe: Path, papers: Sequence[str], arguments: Sequence[str]) -> None:
    """Start an experiment for each paper, then become the shell that runs their stage lists."""
    options = vars(recipe_parser(recipe, papers).parse_args(arguments))
    with reported(f"{recipe.name}/run.sh"):
        first, last = options["stage"], options["stop_stage"]
        if first is not None and last < first:
            raise InputError(f"--stop-stage {last} comes before --stage {first}")
        options |= {"cmd": _launcher(options["cmd"]), "device": _device(options["device"])}
        experiments = _experiments(recipe, papers, options)
        command = ["bash", str(root / "utils" / "run_stages.sh"), str(first or 0), str(last)]
        for exp in experiments:
            _begin(exp, rerun_work=options["work"])
            command += [str(root / "steps" / exp.paper), str(exp.work)]
        sys.stdout.flush()
        os.execvpe("bash", command, os.environ | {INSIDE_RUN: "1"})


def _launcher(cmd: str) -> str | None:
    """The launcher by its full path, since jobs start from the recipe's folder; None for ours."""
    program, *rest = shlex.split(cmd) or ["run.py"]
    if program == "run.py":
        return shlex.join([*LOCAL_LAUNCHER, *rest]) if rest else None
    if not (found := shutil.which(program)):
        raise InputError(f"--cmd: there is no launcher {program}; give its path")
    return shlex.join([str(Path(found).absolute()), *rest])


def _device(name: str) -> str:
    """`auto` is settled here, so that records say where a network was trained."""
    from dbnivec.models.device import select

    return select(name).name if name == "auto" else name


def _experiments(recipe: Path, papers: Sequence[str], options: dict[str, Any]) -> list[Experiment]:
    """With two papers, as in the demo, each takes its own systems and a folder of its own."""
    modules = {paper: import_module(f"dbnivec.{paper}.systems") for paper in papers}
    export = [options["export"]] if options["export"] else []
    for name in [*options["systems"], *export]:
        if not any(module.select(name) for module in modules.values()):
            known = ", ".join(each for module in modules.values() for each in module.select("all"))
            raise InputError(f"there is no system {name}; choose from {known}, or paper or all")
    if export and export[0] in ("paper", "all"):
        raise InputError("--export takes one system")
    experiments = []
    for paper, module in modules.items():
        names = [each for name in [*options["systems"], *export] for each in module.select(name)]
        work = Path(options["work"]) / (paper if len(papers) > 1 else "")
        own = options | {"systems": list(dict.fromkeys(names))}
        own["export"] = export[0] if export and module.select(export[0]) else None
        if names:
            settings = _settings(recipe, paper, options["config"])
            experiments.append(Experiment(paper, recipe, work, settings, _recalled(work, own)))
            module.check(experiments[-1])
    return experiments


def _recalled(work: Path, options: dict[str, Any]) -> dict[str, Any]:
    """Without --corpus, a later run goes on with the corpus that the work folder began with."""
    if options["corpus"] or not (work / STATE / "run.json").exists():
        return options
    earlier = read_json(work / STATE / "run.json")["options"]
    return options | {name: options[name] or earlier[name] for name in ("corpus", "test_corpus")}


def _settings(recipe: Path, paper: str, config: str | None) -> Any:
    """The defaults, then conf/mfcc.conf, conf/<paper>.toml and --config."""
    settings = import_module(f"dbnivec.{paper}.settings").Settings()
    own = [recipe / "conf" / name for name in ("mfcc.conf", f"{paper}.toml")]
    for path in [*filter(Path.exists, own), *([Path(config)] if config else [])]:
        text = read_text(path)
        if path.suffix == ".conf" and "--" in text:
            settings = override(settings, {"mfcc": asdict(parse_conf(text, path, settings.mfcc))})
        else:
            settings = parse(settings, text, path, section=paper)
    return settings


def _begin(exp: Experiment, rerun_work: str) -> None:
    """Take the work folder, and leave in it all that is needed to repeat the run."""
    lock(exp.work)
    shutil.rmtree(exp.state / "queues", ignore_errors=True)  # ends what jobs a killed run left
    texts = {
        exp.dir / "settings.toml": to_toml(exp.settings),
        exp.dir / "versions.txt": _versions(),
        exp.dir / "rerun.sh": _rerun_script(exp, rerun_work),
    }

    def write() -> None:
        for path, text in texts.items():
            write_text(path, text)
        (exp.dir / "rerun.sh").chmod(0o755)

    task = Task("experiment", write, [], list(texts), {})
    for note in exp.records.make_room(task):
        print(note)
    queue.run([task], exp.records)
    run = {"paper": exp.paper, "recipe": exp.recipe, "options": exp.options}
    write_json(exp.state / "run.json", run | {"settings": asdict(exp.settings)})


def _versions() -> str:
    lines = [f"{name}=={metadata.version(name)}" for name in PACKAGES.split()]
    return "\n".join([f"# Python {platform.python_version()}, {platform.platform()}", *lines, ""])


def _rerun_script(exp: Experiment, work: str) -> str:
    given = {k: v for k, v in exp.options.items() if v is not None and k not in NOT_REPEATED}
    given |= {"work": work, "config": exp.dir / "settings.toml"}
    words = [str(exp.recipe / "run.sh")]
    for name, value in given.items():
        text = ",".join(map(str, value)) if isinstance(value, list) else str(value)
        words.append(f"--{name.replace('_', '-')}={text}")
    command = " \\\n  ".join(map(shlex.quote, words))
    return (
        "#!/usr/bin/env bash\n# Repeats this experiment. Add --work DIR to repeat it elsewhere.\n"
        f'cd {shlex.quote(str(Path.cwd()))} && exec {command} "$@"\n'
    )
