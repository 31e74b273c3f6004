"""The names of our emotion systems, and the options of run.sh that concern them.

The stage list, egs/iemocap/run.sh, says what each one is.
"""

import argparse
from collections.abc import Mapping
from typing import Any

from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.features.encoder import has_extra, require_extra
from dbnivec.pipeline.corpus import existing_path

BASELINE = "ivector"
WINDOWS = (2, 4, 7, 10)
PAPER = [
    BASELINE,
    "dbn",
    *(f"dbn_top{n}" for n in (2, 4, 8)),
    *(f"dbn_smooth{k}" for k in WINDOWS),
    *(f"dbn_top2+dbn_smooth{k}" for k in WINDOWS),
]
OURS = [*PAPER, "best", "pretrained", "external"]
ALWAYS: list[str] = []


def all_systems() -> list[str]:
    return [*PAPER, "best", "pretrained"] if has_extra() else [*PAPER, "best"]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("the system `external`").add_argument
    add("--posteriors", type=existing_path, metavar="FILE", help="frame posteriors, .ark or .scp")
    add("--num-posteriors", type=int, metavar="N", help="their components, if they are sparse")


def check(settings: Settings, options: Mapping[str, Any]) -> None:
    """Refuse, before any work, what could only fail later."""
    if "pretrained" in options["systems"]:
        require_extra()
    if ("external" in options["systems"]) != bool(options["posteriors"]):
        raise InputError("--posteriors and the system `external` go together; give both")
    if options["export"] and settings.speaker_normalisation:
        raise InputError("--export: new audio has no speaker; set speaker_normalisation = false")
