"""Score a bundle on a labelled set, without training.

DATA is a spreadsheet or a Kaldi data dir. The answers are those of `predict`, so every utterance of
a class that the model lacks is an error. The results also give the score on the shared classes.
A bad file is reported, the others are still scored, and the exit status is 1.
"""

import sys
from argparse import Namespace
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import dbnivec
from dbnivec.cli.inputs import add_model_arguments
from dbnivec.cli.labelled import Analysed, analyse, choose
from dbnivec.cli.options import Parser
from dbnivec.errors import InputError
from dbnivec.evaluation.predictions import write_details, write_items, write_predictions
from dbnivec.evaluation.publish import publish
from dbnivec.evaluation.scores import accuracies
from dbnivec.files import format_tsv, read_json, write_json, write_text
from dbnivec.storage.bundle import checksum, describe, locate

WRITTEN = ".evaluate.json"  # the checksum of each file that an earlier run left in DIR


def arguments(parser: Parser) -> None:
    add_model_arguments(parser)
    doc = "for predictions.tsv, results.json and report.html"
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help=doc)
    parser.add_argument("data", type=Path, metavar="DATA")


def run(args: Namespace) -> None:
    model, about = dbnivec.load(args.model), describe(locate(args.model))
    _replaceable(args.out, ["predictions.tsv", "results.json", "report.html"])  # before the work
    found = analyse(model, args, "evaluate")
    facts, notes = _compare_classes(model.classes, found, args)
    if not found.names_speakers:
        notes.append("The speakers are not named, so each utterance counts as one.")
    args.out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=args.out) as name:
        draft = Path(name)
        write_items(draft / "items.tsv", found.items)
        write_text(draft / "skipped.tsv", format_tsv([("id", "reason"), *found.skipped]))
        predictions = draft / "predictions.tsv"
        answers = found.items, model.classes, found.analysis.probabilities
        write_predictions(predictions, *answers)
        if model.task == "tone":
            write_details(draft / "syllables.tsv", *answers)
        text = publish(
            draft,
            found.items,
            {str(about.get("system") or "model"): {0: predictions}},
            paper=model.task,
            corpus=found.name,
            conditions=f"The bundle {args.model}, without training.",
            notes=[*notes, *found.notes],
            skipped=found.skipped,
            channel=args.channel,
        )
        facts |= {"model": args.model, "skipped_by_reason": found.skips}
        write_json(draft / "results.json", read_json(draft / "results.json") | facts)
        _move(draft, args.out)
    print(f"{text}\nThe report is {args.out / 'report.html'}")
    if found.has_faults:
        sys.exit(1)


def _compare_classes(
    classes: Sequence[str], found: Analysed, args: Namespace
) -> tuple[dict[str, Any], list[str]]:
    """For results.json, and the same in words."""
    references = np.array(found.items["reference"])
    own = set(references.tolist())
    unknown, unused, shared = map(sorted, (own - {*classes}, {*classes} - own, own & {*classes}))
    if not shared:
        raise InputError(
            f"{args.data}: has the classes {', '.join(unknown)}, but {args.model} has "
            f"{', '.join(classes)}; name them alike, or use `dbnivec adapt`"
        )
    known = np.isin(references, shared)
    hypotheses = choose(found.analysis.probabilities[known], classes, shared)
    closed, notes = accuracies(references[known], hypotheses), []
    if unknown:
        notes.append(
            f"The model lacks {', '.join(unknown)}: all {(~known).sum():,} such items count as "
            "errors."
        )
    if unused:
        notes.append(f"The set lacks {', '.join(unused)}: any such answer counts as an error.")
    if notes and shared[1:]:
        notes.append(
            f"On the shared classes alone ({', '.join(shared)}), with the model choosing among "
            f"those, WA is {closed['wa']:.1f} and UA {closed['ua']:.1f}."
        )
    return {"model_lacks": unknown, "set_lacks": unused, "on_shared_classes": closed}, notes


def _replaceable(out: Path, names: Iterable[str]) -> list[Path]:
    """What an earlier run wrote and nobody has changed. Refuses if any of `names` is not that."""
    written = read_json(out / WRITTEN) if (out / WRITTEN).is_file() else {}
    listed = (out / name for name in written if out.resolve() in (out / name).resolve().parents)
    ours = [x for x in listed if x.is_file() and checksum(x) in written.values()]
    for path in (out / name for name in names):
        if path.exists() and path not in ours:
            raise InputError(
                f"{path}: is not as `evaluate` wrote it, and would be lost; choose another --out"
            )
    return ours


def _move(draft: Path, out: Path) -> None:
    new = {x.relative_to(draft).as_posix(): checksum(x) for x in draft.rglob("*") if x.is_file()}
    for earlier in _replaceable(out, new):
        earlier.unlink()
    write_json(out / WRITTEN, new)
    for name in new:
        (out / name).parent.mkdir(exist_ok=True)
        (draft / name).replace(out / name)
