"""What both papers' last stages share: the items, results.json, RESULTS.md and report.html."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.evaluation import report
from dbnivec.evaluation.plots import Plot
from dbnivec.evaluation.predictions import PREDICTION_COLUMNS, read_items
from dbnivec.evaluation.results import Items, summarise
from dbnivec.evaluation.tables import Results, Table, escape
from dbnivec.files import read_json, write_json, write_text
from dbnivec.pipeline.step import option, reads, writes

# The parameters that both papers' scoring steps have.
ITEMS = reads("what is tested: items.tsv")
PREDICTIONS = reads("SYSTEM/predictions.tsv, and predictions_seedN.tsv for any later seeds")
RESULTS = writes(
    "results.json, RESULTS.md and report.html", "RESULTS.md", "results.json", "report.html"
)
CORPUS = reads("stage 1's corpus.json")
SKIPPED = reads("a table of what was left out")
SIDECARS = reads("a JSON file with `plots` for the report or `notes` for the results")
SEEDS = option((0,), "each seed that was trained under, in order")
REPLACED = option((), "a file of the run that the user replaced")


def publish(
    folder: Path,
    items: Path,
    predictions: Sequence[Path],
    *,
    paper: str,
    noun: str,
    tables: Callable[[Results], Sequence[Table]],
    conditions: str,
    baseline: str,
    corpus: Path | None,
    skipped: Path | None,
    sidecars: Sequence[Path],
    seeds: Sequence[int],
    replaced: Sequence[str],
) -> None:
    tested, scores, classes = read_items(items), defaultdict[str, dict[int, np.ndarray]](dict), []
    for path in predictions:
        columns, runs = read_items(path), scores[path.parent.name]
        classes = list(columns)[len(PREDICTION_COLUMNS) :]
        runs[seeds[len(runs)]] = np.equal.outer(columns["hypothesis"], classes)
    scored = Items(classes, *(tested[name] for name in ("id", "reference", "speaker", "fold")))
    results = summarise(scored, scores, baseline)
    about = read_json(corpus) if corpus else {"name": items.parent.name, "note": ""}
    left_out = list(zip(*read_items(skipped).values(), strict=True)) if skipped else []
    facts = {path: read_json(path) for path in sidecars}
    notes = [
        conditions,
        about["note"],
        *(n for each in facts.values() for n in each.get("notes", [])),
    ]
    if replaced:
        notes.append(f"These files are the user's, not the recipe's: {', '.join(replaced)}.")
    results |= {"conditions": conditions, "corpus": about["name"], "skipped": len(left_out)}
    results |= {"seeds": list(seeds), "replaced": list(replaced)}
    for figures in results["systems"].values():
        figures |= {"scored": results["scored"], "skipped": len(left_out)}
    summary = (
        f"{_counted(results['scored'], noun)} scored and {_counted(len(left_out), 'utterance')} "
        f"skipped; {_counted(results['speakers'], 'test speaker')} in "
        f"{_counted(results['folds'], 'fold')}; "
        + (f"mean ± standard deviation over seeds {seeds}" if seeds[1:] else f"seed {seeds[0]}")
        + f". {' '.join(filter(None, dict.fromkeys(notes)))}"
    )
    title, shown = f"{paper.capitalize()} recognition: {about['name']}", tables(results)
    parts = [f"# {escape(title)}", escape(summary), *(table.markdown() for table in shown)]
    write_json(folder / "results.json", results)
    write_text(folder / "RESULTS.md", "\n\n".join(parts) + "\n")
    page = report.render(title, summary, results, shown, _plots(facts.items()), left_out)
    write_text(folder / "report.html", page)


def _plots(sidecars: Iterable[tuple[Path, dict[str, Any]]]) -> list[Plot]:
    """One for each title. The first fold gives each series."""
    merged: dict[str, Any] = {}
    for path, facts in sidecars:
        for plot in facts.get("plots", []):
            series = merged.setdefault(plot["title"], plot | {"series": {}})["series"]
            for name, points in plot["series"].items():
                series.setdefault(name or path.parent.parent.name, points)
    return list(merged.values())


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
