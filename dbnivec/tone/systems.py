"""The names of our tone systems, and the options of run.sh that concern them.

The stage list, egs/863/run.sh, says what each one is.
"""

import argparse
from collections.abc import Mapping
from typing import Any

from dbnivec.errors import InputError
from dbnivec.features.encoder import has_extra, require_extra
from dbnivec.pipeline.corpus import existing_path
from dbnivec.tone.settings import Settings

BASELINE = "p_svm"
PAPER = [BASELINE, "pa_svm", "dbn_svm"]
CONTROL = "commonest_tone"  # is given no audio
OURS = [*PAPER, "best", "pretrained", CONTROL]
ALWAYS = [CONTROL]  # scored beside whatever else is


def all_systems() -> list[str]:
    return [*PAPER, "best", "pretrained"] if has_extra() else [*PAPER, "best"]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("syllable boundaries of your own").add_argument
    add("--alignments", type=existing_path, metavar="PATH", help="a CTM file, or TextGrids' folder")
    add("--tier", metavar="NAME", help="of the TextGrids (default: syllables, else words)")


def check(settings: Settings, options: Mapping[str, Any]) -> None:
    """Refuse, before any work, what could only fail later."""
    if "pretrained" in options["systems"]:
        require_extra()
    if not settings.mfcc.use_energy:
        raise InputError("the prosodic features need log energy; set use_energy = true in [mfcc]")
    if options["tier"] and not options["alignments"]:
        raise InputError("--tier names a tier of --alignments; give both")
