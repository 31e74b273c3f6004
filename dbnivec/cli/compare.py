"""Compare systems on the same utterances: intervals, and paired tests against a baseline.

Each argument is a work folder, which gives all its systems; one system's folder in it; the folder
of `dbnivec evaluate`; or a spreadsheet with the columns id, reference and hypothesis, and if
possible speaker. The tests are two-sided, over speakers, and corrected for their number.
"""

import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from dbnivec.cli.options import Parser
from dbnivec.errors import InputError
from dbnivec.evaluation.comparison import compare, comparison_csv, comparison_table
from dbnivec.evaluation.prediction_files import SYLLABLE_ID, System, read_systems, speakers_of
from dbnivec.evaluation.publish import MAIN_MEASURE, NOUNS
from dbnivec.evaluation.results import Answers, baseline_row


def arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("sources", metavar="WORK_OR_PREDICTIONS", type=Path, nargs="+")
    add("--baseline", metavar="NAME", help="a row's name (default: the first run's own baseline)")
    add("--format", choices=["md", "csv", "latex"], default="md", help="(default md)")
    add("--measure", choices=["wa", "ua"], help="what is tested (default: ua, but wa for tones)")
    parser.add_encoding()


def run(args: Namespace) -> None:
    systems = read_systems(args.sources, args.encoding)
    first, *others = systems.values()
    if not others:
        raise InputError(f"{first.name} is the only system; add another run or file to compare")
    are_tones = set(first.first.references) <= set("012345")
    paper = "tone" if are_tones and all(map(SYLLABLE_ID.fullmatch, first.first.ids)) else "emotion"
    results = compare(
        Answers.of({name: each.runs for name, each in systems.items()}),
        speakers_of([first, *others]),
        _baseline(systems, args.baseline),
        args.measure or MAIN_MEASURE[paper],
    )
    table = comparison_table(results, NOUNS[paper], _notes(systems))
    if args.format == "csv":
        print(comparison_csv(results), end="")
        print(table.note, file=sys.stderr)
    else:
        print(table.latex() if args.format == "latex" else table.markdown())


def _baseline(systems: Mapping[str, System], asked: str | None) -> str:
    rows = list(systems)
    if asked is None:
        origin = systems[rows[0]].origin
        own = (name for name, each in systems.items() if each.is_baseline and each.origin == origin)
        return next(own, rows[0])
    named = (n for n, each in systems.items() if each.first.path.resolve() == Path(asked).resolve())
    return asked if asked in rows else baseline_row(rows, next(named, asked))


def _notes(systems: Mapping[str, System]) -> list[str]:
    """What the runs say of themselves, with a run's name where it does not hold for all."""
    notes = {each.origin: each.notes for each in systems.values() if each.notes}
    attributed = (
        note if all(note in other for other in notes.values()) else f"{origin.name}: {note}"
        for origin, own in notes.items()
        for note in filter(None, own)
    )
    return list(dict.fromkeys(attributed))
