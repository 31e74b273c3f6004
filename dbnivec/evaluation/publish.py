"""From items and predictions to results.json, RESULTS.md and report.html."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from dbnivec.evaluation import report
from dbnivec.evaluation.plots import Plot
from dbnivec.evaluation.predictions import PREDICTION_COLUMNS, Columns, read_items
from dbnivec.evaluation.results import Items, summarise
from dbnivec.evaluation.tables import Results, Table, accuracy_table, escape, recall_table
from dbnivec.files import write_json, write_text

NOUNS = {"emotion": "utterance", "tone": "syllable"}


def publish(
    folder: Path,
    items: Columns,
    systems: Mapping[str, Mapping[int, Path]],
    *,
    paper: str,
    corpus: str,
    tables: Callable[[Results], Sequence[Table]] | None = None,
    baseline: str | None = None,
    conditions: str = "",
    notes: Sequence[str] = (),
    skipped: Sequence[Sequence[str]] = (),
    replaced: Sequence[str] = (),
    plots: Sequence[Plot] = (),
    channel: int | None = None,
) -> str:
    """Writes the three files into `folder`, and returns the text of RESULTS.md.

    `items` are as `utterance_items` or `syllable_items` give them. `systems` holds each one's
    predictions.tsv by seed; its classes need not be those of the references. `paper` is emotion
    or tone, `skipped` has an id and a reason in each row, and `channel` is the one to play.
    """
    read = {n: {s: read_items(p) for s, p in runs.items()} for n, runs in systems.items()}
    known = (
        c for runs in read.values() for r in runs.values() for c in [*r][len(PREDICTION_COLUMNS) :]
    )
    classes = sorted({*items["reference"], *known})
    scores = {
        name: {seed: np.equal.outer(run["hypothesis"], classes) for seed, run in runs.items()}
        for name, runs in read.items()
    }
    scored = Items(classes, *(items[name] for name in ("id", "reference", "speaker", "fold")))
    results = summarise(scored, scores, baseline or "")
    seeds = list(next(iter(systems.values())))
    results |= {"conditions": conditions, "corpus": corpus, "skipped": len(skipped)}
    results |= {"seeds": seeds, "notes": list(notes), "replaced": list(replaced)}
    summary = " ".join([f"{results['scored']:,} {NOUNS[paper]}s scored.", conditions, *notes])
    shown = (
        tables(results)
        if tables
        else [
            accuracy_table("Accuracy", results, list(systems), "ua", {}, ""),
            recall_table("Accuracy of each class", results),
        ]
    )
    title = f"{paper.capitalize()} recognition: {corpus}"
    parts = [f"# {escape(title)}", escape(summary), *(table.markdown() for table in shown)]
    write_json(folder / "results.json", results)
    write_text(folder / "RESULTS.md", text := "\n\n".join(parts) + "\n")
    write_text(
        folder / "report.html", report.render(title, summary, results, shown, plots, skipped)
    )
    return text
