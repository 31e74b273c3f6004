"""From items and predictions to results.json, RESULTS.md and report.html."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from dbnivec.evaluation import clips, report
from dbnivec.evaluation.groups import by_group
from dbnivec.evaluation.markup import Table, escape
from dbnivec.evaluation.plots import Plot
from dbnivec.evaluation.predictions import Columns, read_predictions
from dbnivec.evaluation.results import Answers, summarise
from dbnivec.evaluation.tables import (
    Results,
    accuracy_table,
    counted,
    recall_table,
    replaced_note,
)
from dbnivec.files import write_json, write_text

FILES = ("RESULTS.md", "results.json", "report.html", clips.PATTERN)
NOUNS = {"emotion": "utterance", "tone": "syllable"}
MAIN_MEASURE = {"emotion": "ua", "tone": "wa"}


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
    """Writes FILES into `folder`, and returns the text of RESULTS.md.

    `items` are as `utterance_items` or `syllable_items` give them. `systems` holds each one's
    predictions.tsv by seed; its classes need not be those of the references. `paper` is emotion
    or tone, `skipped` has an id and a reason in each row, and `channel` is the one to play.
    """
    tested = list(items["id"]), list(items["reference"]), "the list of items"
    read = {
        name: {seed: read_predictions(path).matched(*tested) for seed, path in runs.items()}
        for name, runs in systems.items()
    }
    answers = Answers.of(read)
    results = summarise(answers, items["speaker"], baseline)
    results |= {
        "folds": len(set(items["fold"])),
        "conditions": conditions,
        "corpus": corpus,
        "skipped": len(skipped),
        "seeds": list(dict.fromkeys(seed for runs in systems.values() for seed in runs)),
        "notes": list(dict.fromkeys(filter(None, notes))),
        "replaced": list(replaced),
        "groups": by_group(answers, items),
    }
    for figures in results["systems"].values():
        figures |= {"scored": results["scored"], "skipped": len(skipped)}
    title, summary = f"{paper.capitalize()} recognition: {corpus}", _summary(results, NOUNS[paper])
    shown = tables(results) if tables else _plain_tables(results, MAIN_MEASURE[paper])
    parts = [f"# {escape(title)}", escape(summary), *(table.markdown() for table in shown)]
    first_seeds = {name: next(iter(runs.values())) for name, runs in read.items()}
    lists = report.error_lists(folder, items, answers, first_seeds, channel)
    page = report.render(title, summary, results, shown, lists, plots, skipped)
    write_json(folder / "results.json", results)
    write_text(folder / "RESULTS.md", text := "\n\n".join(parts) + "\n")
    write_text(folder / "report.html", page)
    return text


def _plain_tables(results: Results, measure: str) -> list[Table]:
    return [
        accuracy_table("Accuracy", results, list(results["systems"]), measure),
        recall_table("Accuracy of each class", results),
    ]


def _summary(results: Results, noun: str) -> str:
    seeds = ", ".join(map(str, results["seeds"]))
    counts = [
        f"{counted(results['scored'], noun)} scored and "
        f"{counted(results['skipped'], 'utterance')} skipped",
        f"{counted(results['speakers'], 'test speaker')} in {counted(results['folds'], 'fold')}",
    ]
    if results["seeds"][1:]:
        counts.append(f"mean ± standard deviation over seeds {seeds}")
    elif results["baseline"]:  # so the systems were trained in this run
        counts.append(f"seed {seeds}")
    notes = [results["conditions"], *results["notes"], replaced_note(results["replaced"])]
    return " ".join(filter(None, ["; ".join(counts) + ".", *notes]))
