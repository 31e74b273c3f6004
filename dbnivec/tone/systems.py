"""The tone systems, by name, and which of them an experiment has to train."""

import argparse
from collections.abc import Iterable

from dbnivec.errors import InputError
from dbnivec.pipeline.corpus import existing_path
from dbnivec.pipeline.experiment import Experiment, Fold
from dbnivec.tone.settings import Settings

Exp = Experiment[Settings]

TONES = ("0", "1", "2", "3", "4")  # 0 is the neutral tone
P_SVM, PA_SVM, DBN_SVM = PAPER = ("p_svm", "pa_svm", "dbn_svm")
ARTICULATORY = (PA_SVM, DBN_SVM)
BEST = "best"
SYSTEMS = (*PAPER, BEST)
CONTROL = "commonest_tone"  # hears nothing, and is scored beside whatever else is


def select(name: str) -> list[str]:
    """The systems that a word of --systems stands for; none if it is unknown."""
    groups = {"paper": PAPER, "all": SYSTEMS, **{each: (each,) for each in SYSTEMS}}
    return list(groups.get(name, ()))


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("syllable boundaries of your own").add_argument
    add("--alignments", type=existing_path, metavar="PATH", help="a CTM file, or TextGrids' folder")
    add("--tier", metavar="NAME", help="of the TextGrids (default: syllables, else words)")


def check(exp: Exp) -> None:
    """Refuse, before any work, what could only fail later."""
    if not exp.settings.mfcc.use_energy:
        raise InputError("the prosodic features need log energy; set use_energy = true in [mfcc]")
    if exp.options["tier"] and not exp.options["alignments"]:
        raise InputError("--tier names a tier of --alignments; give both")


def folds_for(exp: Exp, systems: Iterable[str]) -> list[Fold]:
    """The folds of a model that `systems` share; none if the experiment has none of them."""
    users = set(systems) & set(exp.systems)
    return exp.folds_to_train(exp.export in users) if users else []
