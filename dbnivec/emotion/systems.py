"""The emotion systems, by name, and which of them an experiment has to train."""

import argparse
import re
from collections.abc import Iterable
from typing import NamedTuple

from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.features.encoder import has_extra, require_extra
from dbnivec.pipeline.corpus import existing_path
from dbnivec.pipeline.experiment import Experiment, Fold

Exp = Experiment[Settings]

BASELINE = "ivector"
EXTERNAL = "external"  # i-vectors from the frame posteriors that --posteriors names
BEST, PRETRAINED = "best", "pretrained"  # beyond the paper
WINDOWS = (2, 4, 7, 10)
PAPER = [
    BASELINE,
    "dbn",
    *(f"dbn_top{n}" for n in (2, 4, 8)),
    *(f"dbn_smooth{k}" for k in WINDOWS),
    *(f"dbn_top2+dbn_smooth{k}" for k in WINDOWS),
]

_DBN = re.compile(r"dbn(?:_top([1-9]\d*))?(?:_smooth([1-9]\d*))?")


class Variant(NamedTuple):
    """How a DBN's frame labels are varied; 0 leaves them as they are."""

    top: int
    smooth: int


def variant(system: str) -> Variant | None:
    """None for a system without a DBN."""
    match = _DBN.fullmatch(system)
    return Variant(int(match[1] or 0), int(match[2] or 0)) if match else None


def members(system: str) -> list[str]:
    return system.split("+")


def uses_ivectors(system: str) -> bool:
    return system in (BASELINE, EXTERNAL) or variant(system) is not None


def select(name: str) -> list[str]:
    """The systems that a word of --systems stands for; none if it is unknown."""
    if name == "paper":
        return PAPER
    if name == "all":
        return [*PAPER, BEST, PRETRAINED] if has_extra() else [*PAPER, BEST]
    known = all(uses_ivectors(each) or each in (BEST, PRETRAINED) for each in members(name))
    return [*members(name), name] if known else []


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group(f"the system `{EXTERNAL}`").add_argument
    add("--posteriors", type=existing_path, metavar="FILE", help="frame posteriors, .ark or .scp")
    add("--num-posteriors", type=int, metavar="N", help="their components, if they are sparse")


def check(exp: Exp) -> None:
    """Refuse, before any work, what could only fail later."""
    if PRETRAINED in exp.systems:
        require_extra()
    if (EXTERNAL in exp.systems) != bool(exp.options["posteriors"]):
        raise InputError(f"--posteriors and the system `{EXTERNAL}` go together; give both")
    if exp.export and EXTERNAL in members(exp.export):
        raise InputError(f"--export: `{EXTERNAL}` has no posteriors for new audio; choose another")
    if exp.export and exp.settings.speaker_normalisation:
        raise InputError("--export: new audio has no speaker; set speaker_normalisation = false")


def ivector_systems(exp: Exp) -> list[str]:
    return [system for system in exp.systems if uses_ivectors(system)]


def dbn_systems(exp: Exp) -> dict[str, Variant]:
    return {system: found for system in exp.systems if (found := variant(system))}


def folds_for(exp: Exp, systems: Iterable[str]) -> list[Fold]:
    """The folds of a model that `systems` share; none if there are no systems."""
    users = set(systems)
    return exp.folds_to_train(bool(users & set(members(exp.export or "")))) if users else []
