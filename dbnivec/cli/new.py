"""Make DIR a recipe that runs with this installation: its run.sh, conf/, local/, steps/, utils/."""

import shlex
import shutil
import sys
from argparse import Namespace
from pathlib import Path

from dbnivec.cli.options import Parser
from dbnivec.errors import InputError

PACKAGE = Path(__file__).parents[1]
ROOT = PACKAGE / "share" if (PACKAGE / "share").is_dir() else PACKAGE.parent  # wheel or checkout

STAGE_LISTS = {"emotion": ROOT / "egs/iemocap/run.sh", "tone": ROOT / "egs/863/run.sh"}
PATH_SH = """\
# shellcheck shell=bash
# The first folder on PATH is that of the Python in which dbnivec is installed.
here=$(CDPATH='' cd -- "$(dirname -- "${{BASH_SOURCE[0]:-$0}}")" && pwd)
export PATH={python}:$here/utils:$here/steps/common:$here/steps/emotion:$here/steps/tone:$PATH
"""


def arguments(parser: Parser) -> None:
    recipes = sorted(path.parent.name for path in ROOT.glob("egs/*/run.sh"))
    parser.add_argument("recipe", choices=recipes, metavar="RECIPE", help=", ".join(recipes))
    parser.add_argument("folder", type=Path, metavar="DIR", help="must be new or empty")


def run(args: Namespace) -> None:
    folder, recipe = args.folder, ROOT / "egs" / args.recipe
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder}: is not empty; choose a new folder")
    for source in (recipe / "conf", recipe / "local", ROOT / "steps", ROOT / "utils"):
        if source.exists():
            litter = shutil.ignore_patterns("__pycache__", "make_venv.sh")
            shutil.copytree(source, folder / source.name, ignore=litter)
    (folder / "local").mkdir(exist_ok=True)
    for name in ("run.sh", "cmd.sh"):
        shutil.copy(recipe / name, folder)
    (folder / "run.sh").write_text(_written_out(recipe / "run.sh"), "utf-8")
    python = shlex.quote(str(Path(sys.executable).parent))
    (folder / "path.sh").write_text(PATH_SH.format(python=python), "utf-8")
    print(f"Made {folder}. Start with: {shlex.quote(str(folder / 'run.sh'))} --help")


def _written_out(script: Path) -> str:
    """A run.sh with the stage lists that it sources in its own text."""
    text = script.read_text("utf-8")
    lists = [
        path.read_text("utf-8")
        for path in STAGE_LISTS.values()
        if f"/{path.parent.name}/run.sh" in text
    ]
    if not lists:
        return text
    comment, setup = text.partition("\n\n")[0], lists[0].split("\n\n")[1]
    return "\n\n".join([comment, setup, *(each.split("\n\n", 2)[2] for each in lists)])
