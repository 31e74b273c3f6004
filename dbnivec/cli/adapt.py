"""Make a new bundle from an old one and a few labelled clips; 50 are enough to start.

DATA is a spreadsheet or a Kaldi data dir. For emotions, its classes become the new bundle's. The
scores that are printed are from cross-validation; the bundle is then fitted to all of DATA.
A bad file is reported, the others are still used, and the exit status is 1.
"""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import dbnivec
from dbnivec.cli.answers import aligned
from dbnivec.cli.inputs import add_model_arguments
from dbnivec.cli.labelled import Analysed, analyse, choose
from dbnivec.cli.options import Parser
from dbnivec.cli.streaming import warn
from dbnivec.errors import InputError
from dbnivec.evaluation.scores import accuracies
from dbnivec.models.adaptation import FOLDS, Examples, fit_adapter, held_out_hypotheses
from dbnivec.storage.bundle import DESCRIPTION, WEIGHTS, describe, locate, write_bundle

RESTRICTED = "before, among these classes"


def arguments(parser: Parser) -> None:
    add_model_arguments(parser)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("new", type=Path, metavar="NEW_BUNDLE", help="a folder to write")


def run(args: Namespace) -> None:
    model, about = dbnivec.load(args.model), describe(locate(args.model))
    if args.new.is_file() or any((args.new / name).exists() for name in (DESCRIPTION, WEIGHTS)):
        raise InputError(f"{args.new}: would be overwritten; name a new folder, or remove it")
    found = analyse(model, args, "adapt")
    references, old = found.items["reference"], model.classes
    if len(found.utterances) < FOLDS or len(set(references)) < 2:
        raise InputError(
            f"{args.data}: has {len(found.utterances)} usable clip(s) of {len(set(references))} "
            f"class(es); give at least {FOLDS}, better 50, of two classes or more"
        )
    # As in training: emotions are equally likely, and tones as common as they are.
    balanced = model.task == "emotion"
    new = tuple(sorted(set(references))) if balanced else old
    examples = Examples(*found.analysis, np.array([new.index(name) for name in references]))

    groups, scheme = _groups(found)
    hypotheses = {"before": choose(examples.probabilities, old, old)}
    if set(old) - set(new) and set(old) & set(new):
        hypotheses[RESTRICTED] = choose(examples.probabilities, old, new)
    hypotheses["after"] = np.array(new)[held_out_hypotheses(examples, groups, old, new, balanced)]
    figures = {name: accuracies(references, each) for name, each in hypotheses.items()}
    losses = _losses(figures)

    adapters = (*(model.adapters or ()), fit_adapter(examples, old, new, balanced))
    record = {
        "bundle": args.model,
        "sha256": about.get("sha256"),
        "classes": old,
        "data": found.name,
        "clips": len(found.utterances),
        "held_out": figures,
        "notes": [scheme, *found.notes, *losses],
        "earlier": about.get("adaptation"),
    }
    description = about | {
        "system": f"{about.get('system') or 'model'}, adapted",
        "held_out": {key: figures["after"][key] for key in ("wa", "ua", "scored")},
        "adaptation": record,
        "adapted_to": " ".join([*str(about.get("adapted_to", "")).split(), *found.waveforms]),
    }
    write_bundle(args.new, replace(model, classes=new, adapters=adapters), description)

    print(scheme, *found.notes, "", _table(figures), "", sep="\n")
    changes = {
        "gains": set(new) - set(old),
        "drops": set(old) - set(new),
        "has had no example of, and may be worse at, tone": set(new) - set(references),
    }
    for change, names in changes.items():
        if names:
            print(f"The new model {change} {', '.join(sorted(names))}.")
    print(f"It is in {args.new}, fitted to all {len(found.utterances)} clips.", flush=True)
    for loss in losses:
        warn(loss)
    if found.has_faults:
        sys.exit(1)


def _groups(found: Analysed) -> tuple[np.ndarray, str]:
    """What is held out with each item, and that in words."""
    speakers = [each.speaker for each in found.utterances]
    if found.names_speakers and (count := len(set(speakers))) > 1:
        scheme = f"Per cent, on held-out speakers: {count} speakers in {min(count, FOLDS)} folds."
        return np.repeat(speakers, found.sizes), scheme
    cause = "there is one speaker" if found.names_speakers else "the speakers are not all named"
    return np.repeat(found.waveforms, found.sizes), (
        f"Per cent, on held-out clips, not on held-out speakers, since {cause}. "
        "Expect less on other voices."
    )


def _losses(figures: dict[str, dict[str, Any]]) -> list[str]:
    before, after = figures.get(RESTRICTED, figures["before"]), figures["after"]
    return [
        f"Adapting makes the model worse: held-out {key.upper()} falls from {before[key]:.1f} to "
        f"{after[key]:.1f}. Keep the old one, or check the labels and add clips."
        for key in ("wa", "ua")
        if after[key] < before[key]
    ]


def _table(figures: dict[str, dict[str, Any]]) -> str:
    rows = [
        [name, *(f"{x:.1f}" for x in (each["wa"], each["ua"], *each["recall"].values()))]
        for name, each in figures.items()
    ]
    return aligned([["", "WA", "UA", *figures["after"]["recall"]], *rows])
