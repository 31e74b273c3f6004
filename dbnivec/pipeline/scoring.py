"""What both papers' scoring steps share."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError
from dbnivec.evaluation.markup import Table
from dbnivec.evaluation.plots import Plot
from dbnivec.evaluation.predictions import read_items, system_and_seed
from dbnivec.evaluation.publish import FILES, publish
from dbnivec.evaluation.results import baseline_row, first_row
from dbnivec.evaluation.tables import Results
from dbnivec.files import read_json
from dbnivec.kaldi.streams import named_files
from dbnivec.pipeline.step import option, reads, writes

NEEDED_COLUMNS = ("id", "reference", "fold", "speaker")


def _with_audio(items: Path) -> list[Path]:
    entries = read_items(items, ["audio"]).get("audio", []) if items.exists() else []
    return [items, *(path for each in dict.fromkeys(entries) if each for path in named_files(each))]


# The parameters that both papers' scoring steps have.
ITEMS = reads("what is tested: items.tsv, and the audio that it names", files=_with_audio)
PREDICTIONS = reads("SYSTEM/predictions.tsv, and predictions_seedN.tsv for any later seeds")
RESULTS = writes("results.json, RESULTS.md, and report.html with the clips that it plays", *FILES)
CORPUS = reads("stage 1's corpus.json")
SKIPPED = reads("a table of what was left out")
SIDECARS = reads("a JSON file with `plots` for the report or `notes` for the results")
SEEDS = option((0,), "each seed that was trained under, in order")
REPLACED = option((), "a file of the run that the user replaced")
BASELINE = option(None, "what gains and tests are against (default: the paper's, else the first)")


def score(
    folder: Path,
    items: Path,
    predictions: Sequence[Path],
    *,
    paper: str,
    tables: Callable[[Results], Sequence[Table]],
    conditions: str,
    baseline: str | None,
    usual_baseline: str,
    control: str | None = None,
    corpus: Path | None,
    skipped: Path | None,
    sidecars: Sequence[Path],
    seeds: Sequence[int],
    replaced: Sequence[str],
    channel: int | None,
) -> None:
    systems, tested = _systems(predictions, seeds[0]), read_items(items)
    if not all(tested.get(name) for name in NEEDED_COLUMNS):
        raise InputError(f"{items}: expected rows with {', '.join(NEEDED_COLUMNS)}; list it again")
    about = read_json(corpus) if corpus else {"name": items.parent.name, "note": ""}
    facts = {path: read_json(path) for path in sidecars}
    publish(
        folder,
        tested,
        systems,
        paper=paper,
        corpus=about["name"],
        tables=tables,
        baseline=_baseline(list(systems), baseline, usual_baseline, control),
        conditions=conditions,
        notes=[about["note"], *(note for each in facts.values() for note in each.get("notes", []))],
        skipped=list(zip(*read_items(skipped).values(), strict=True)) if skipped else [],
        replaced=replaced,
        plots=_plots(facts.items()),
        channel=channel,
    )


def _systems(predictions: Sequence[Path], first_seed: int) -> dict[str, dict[int, Path]]:
    systems: dict[str, dict[int, Path]] = {}
    for path in predictions:
        name, seed = system_and_seed(path)
        runs = systems.setdefault(name, {})
        if (other := runs.setdefault(first_seed if seed is None else seed, path)) != path:
            raise InputError(f"{other} and {path} are both the system {name}; rename one")
    return systems


def _baseline(rows: Sequence[str], asked: str | None, usual: str, control: str | None) -> str:
    if asked:
        return baseline_row(rows, asked)
    return first_row(rows, usual) or min(rows, key=lambda row: row.partition("@")[0] == control)


def _plots(sidecars: Iterable[tuple[Path, dict[str, Any]]]) -> list[Plot]:
    """One for each title. The first fold gives each series."""
    merged: dict[str, Any] = {}
    for path, facts in sidecars:
        for plot in facts.get("plots", []):
            series = merged.setdefault(plot["title"], plot | {"series": {}})["series"]
            for name, points in plot["series"].items():
                series.setdefault(name or path.parent.parent.name, points)
    return list(merged.values())
