"""The options of every recipe's run.sh."""

import argparse
import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

from dbnivec.cli.options import natural, positive
from dbnivec.emotion import systems as emotion
from dbnivec.pipeline.configuration import split_assignment, split_values
from dbnivec.pipeline.corpus import existing_path
from dbnivec.pipeline.prepare import local_script
from dbnivec.threads import cores
from dbnivec.tone import systems as tone

PAPERS: dict[str, ModuleType] = {"emotion": emotion, "tone": tone}
LAST_STAGE = 99


def local_path(recipe: Path, paper: str) -> Path | None:
    script = recipe / "local" / f"prepare_{paper}.py"
    return script if script.exists() else None


def parse_options(script: Path, papers: Sequence[str], words: Sequence[str]) -> dict[str, Any]:
    """By name. Those that a recipe's local script adds stay words, under `local_options`."""
    parser = _parser(script, papers)
    options, rest = parser.parse_known_args(
        [word for word in words if word not in ("-h", "--help")]
    )
    for paper in papers:
        if add_options := local_script(local_path(script.parent, paper)).get("add_options"):
            add_options(parser)
    parser.parse_args(words)  # for --help, and to refuse what neither we nor the script know
    return vars(options) | {"local_options": shlex.join(rest)}


def _parser(script: Path, papers: Sequence[str]) -> argparse.ArgumentParser:
    """The opening comment of run.sh is the help's description."""
    opening = script.read_text("utf-8").partition("\n\n")[0] if script.exists() else ""
    description = " ".join(re.findall(r"^# (?!shellcheck)(.*)", opening, re.M))
    parser = argparse.ArgumentParser(
        prog=f"{script.parent.name}/{script.name}",
        description=description,
        allow_abbrev=False,
    )
    systems = ", ".join(name for paper in papers for name in PAPERS[paper].all_systems())

    add = parser.add_argument_group("data").add_argument
    add(
        "--corpus", type=existing_path, metavar="PATH", help="folder, Kaldi data dir or spreadsheet"
    )
    add("--test-corpus", type=existing_path, metavar="PATH", help="train on --corpus, score this")
    add(
        "--folds",
        type=_folds,
        metavar="speaker|session|N|none",
        help="one for each speaker or session, or N of speakers; none only trains for --export",
    )
    add("--encoding", type=_encoding, help="of the corpus's text files (default: detected)")
    add("--channel", type=natural, metavar="N", help="of stereo audio, from 0 (default: loudest)")

    add = parser.add_argument_group("experiment").add_argument
    add(
        "--work",
        type=lambda text: str(Path(text).expanduser().resolve()),
        default=str(script.parent),
        metavar="DIR",
        help="receives data/ and exp/ (default: the recipe's folder)",
    )
    add(
        "--systems",
        type=_words,
        metavar="A,B",
        help=f"paper, all, or any of {systems} (default: paper, and any that you added to run.sh)",
    )
    add("--config", type=existing_path, metavar="FILE", help="settings that override conf/")
    repeated: dict[str, Any] = {"action": "append", "default": []}
    add("--set", **repeated, metavar="NAME=VALUE", help="one setting; see `dbnivec settings`")
    add(
        "--sweep", **repeated, type=_sweep, metavar="NAME=V1,V2", help="a row for every combination"
    )
    add(
        "--vectors",
        **repeated,
        type=_vectors,
        metavar="NAME=SCP",
        help="a system: our SVM on these",
    )
    add("--baseline", metavar="SYSTEM", help="what gains and tests are against")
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
    add("--device", choices=["cpu", "cuda", "auto"], default="cpu", help="(default: %(default)s)")
    add(
        "--cleanup",
        choices=["true", "false"],
        default="true",
        help="false keeps bulky posterior archives (default: %(default)s)",
    )
    for paper in papers:
        PAPERS[paper].add_options(parser)
    return parser


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split() or [text]


def _seeds(text: str) -> list[int]:
    return list(dict.fromkeys(map(natural, _words(text))))


def _folds(text: str) -> str:
    if text not in ("speaker", "session", "none") and not text.isdecimal():
        raise argparse.ArgumentTypeError("write speaker, session, a number or none")
    return text


def _sweep(text: str) -> tuple[str, list[str]]:
    if "=" not in text or not (values := split_values(split_assignment(text)[1])):
        raise argparse.ArgumentTypeError("write NAME=V1,V2, such as ivector.dim=50,100")
    return split_assignment(text)[0], list(dict.fromkeys(values))


def _vectors(text: str) -> tuple[str, str]:
    if not (match := re.fullmatch(r"(\w[\w-]*)=(?:scp:|ark:)?(.+)", text)):
        raise argparse.ArgumentTypeError("write NAME=FILE, such as egemaps=x.scp")
    return match[1], existing_path(match[2])


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise argparse.ArgumentTypeError(f"{name!r} is unknown; try utf-8 or gb18030") from None
    return name
