"""The options of every recipe's run.sh."""

import argparse
import os
import re
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from dbnivec.cli.options import natural, positive
from dbnivec.jobs.processes import cores
from dbnivec.pipeline.corpus import existing_path
from dbnivec.pipeline.prepare import local_script

LAST_STAGE = 99


def recipe_parser(recipe: Path, papers: Sequence[str]) -> argparse.ArgumentParser:
    """The opening comment of run.sh is the help's description."""
    comment = re.findall(r"^# (?!shellcheck)(.*)", (recipe / "run.sh").read_text("utf-8"), re.M)
    parser = argparse.ArgumentParser(
        prog=f"{recipe.name}/run.sh", description=" ".join(comment), allow_abbrev=False
    )
    modules = [import_module(f"dbnivec.{paper}.systems") for paper in papers]
    systems = ", ".join(name for module in modules for name in module.select("all"))

    add = parser.add_argument_group("data").add_argument
    add("--corpus", type=existing_path, metavar="PATH", help="folder, Kaldi data dir or CSV file")
    add("--test-corpus", type=existing_path, metavar="PATH", help="train on --corpus, score this")
    add("--encoding", type=_encoding, help="of the corpus's text files (default: detected)")
    add("--channel", type=natural, metavar="N", help="of stereo audio, from 0 (default: loudest)")

    add = parser.add_argument_group("experiment").add_argument
    add(
        "--work",
        type=lambda text: str(Path(text).expanduser().resolve()),
        default=str(recipe),
        metavar="DIR",
        help="receives data/ and exp/ (default: the recipe's folder)",
    )
    add(
        "--systems",
        type=_words,
        default="paper",
        metavar="A,B",
        help=f"paper (default), all, or any of {systems}",
    )
    add("--config", type=existing_path, metavar="FILE", help="settings that override conf/")
    add("--seed", type=_seeds, default="0", metavar="N,M", help="one or several (default: 0)")
    add("--export", metavar="SYSTEM", help="also train it on all data, for `dbnivec predict`")

    add = parser.add_argument_group("running").add_argument
    add("--stage", type=natural, metavar="N", help="redo everything from this stage on")
    add("--stop-stage", type=natural, default=LAST_STAGE, metavar="N", help="stop after it")
    add(
        "--nj",
        type=positive,
        default=cores(),
        metavar="N",
        help="jobs (default: %(default)s cores)",
    )
    add(
        "--cmd",
        default=os.environ.get("cmd", "run.py"),  # noqa: SIM112 (the name in cmd.sh)
        metavar="LAUNCHER",
        help="starts the jobs (default, from cmd.sh: %(default)s)",
    )
    add("--device", choices=["cpu", "cuda", "auto"], default="auto", help="(default: %(default)s)")
    add(
        "--cleanup",
        choices=["true", "false"],
        default="true",
        help="false keeps bulky posterior archives (default: %(default)s)",
    )

    for paper, module in zip(papers, modules, strict=True):
        module.add_options(parser)
        if add_options := local_script(recipe, paper).get("add_options"):
            add_options(parser)
    return parser


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split() or [text]


def _seeds(text: str) -> list[int]:
    return list(dict.fromkeys(map(natural, _words(text))))


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is unknown; try utf-8 or gb18030") from None
    return name
