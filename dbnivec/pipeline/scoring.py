"""The last stage of both papers: predictions, results.json, RESULTS.md and report.html."""

import csv
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.errors import InputError
from dbnivec.evaluation import report
from dbnivec.evaluation.report import Plot
from dbnivec.evaluation.results import Items, summarise
from dbnivec.evaluation.tables import Results, Table, escape
from dbnivec.files import format_tsv, read_json, write_json, write_text
from dbnivec.jobs.task import Task
from dbnivec.pipeline.archives import stack_vectors
from dbnivec.pipeline.experiment import Experiment, Fold

ITEMS = {"emotion": "utterances", "tone": "syllables"}


def scores_of(exp: Experiment, system: str, fold: Fold) -> Path:
    """A system's class probabilities for a fold's test items: a table of vectors."""
    return exp.folder(system, fold) / "scores.scp"


def score_task(
    exp: Experiment,
    *,
    systems: Sequence[str],
    baseline: str,
    items: Callable[[], Items],
    tables: Callable[[Results], Sequence[Table]],
    plots: Callable[[], Sequence[Plot]],
    conditions: str,
    inputs: Sequence[Path],
) -> Iterator[Task]:
    """`conditions` is a sentence to stand beside the scores; `inputs` what the callables read."""
    outputs = [exp.dir / name for name in ("results.json", "RESULTS.md", "report.html")]
    predictions = {
        (system, seed): exp.dir / system / f"predictions{exp.seed_suffix(seed)}.tsv"
        for system in systems
        for seed in exp.options["seed"]
    }

    def score() -> None:
        results = _score(exp, items(), predictions, baseline)
        _publish(exp, results | {"conditions": conditions}, tables, plots(), *outputs)

    yield Task(
        "score",
        score,
        inputs=[
            *(scores_of(exp, system, fold) for system in systems for fold in exp.folds),
            *(exp.dir / name for name in ("skipped.tsv", "corpus.json")),
            *inputs,
        ],
        outputs=[*outputs, *predictions.values()],
        settings={"systems": list(systems), "seed": exp.options["seed"], "conditions": conditions},
        inline=True,
    )


def _score(
    exp: Experiment, items: Items, predictions: Mapping[tuple[str, int], Path], baseline: str
) -> dict[str, Any]:
    if not items.ids:
        raise InputError(f"nothing is left to score; see {exp.dir / 'skipped.tsv'}")
    pooled: dict[str, dict[int, np.ndarray]] = {}
    for (system, seed), path in predictions.items():
        tables = [scores_of(exp, system, fold) for fold in exp.folds if fold.seed == seed]
        scores = pooled.setdefault(system, {})[seed] = stack_vectors(tables, items.ids)
        write_text(path, format_tsv(items.prediction_rows(scores)))
    return summarise(items, pooled, baseline)


def _publish(
    exp: Experiment,
    results: dict[str, Any],
    tables: Callable[[Results], Sequence[Table]],
    plots: Sequence[Plot],
    json_path: Path,
    markdown_path: Path,
    html_path: Path,
) -> None:
    with (exp.dir / "skipped.tsv").open(encoding="utf-8") as file:
        skipped = list(csv.reader(file, delimiter="\t"))[1:]
    corpus, seeds = read_json(exp.dir / "corpus.json"), exp.options["seed"]
    results |= {"corpus": corpus["name"], "skipped": len(skipped), "seeds": seeds}
    for figures in results["systems"].values():
        figures |= {"scored": results["scored"], "skipped": len(skipped)}
    summary = (
        f"{results['scored']:,} {ITEMS[exp.paper]} scored and {len(skipped):,} "
        f"{'skipped' if exp.paper == 'emotion' else 'utterance(s) skipped'}; "
        f"{results['speakers']} test speaker(s) in {results['folds']} fold(s); "
        + (f"mean ± standard deviation over seeds {seeds}" if seeds[1:] else f"seed {seeds[0]}")
        + f". {results['conditions']} {corpus['note']}"
    ).strip()
    title, shown = f"{exp.paper.capitalize()} recognition: {corpus['name']}", tables(results)
    parts = [f"# {escape(title)}", summary, *(table.markdown() for table in shown)]
    write_json(json_path, results)
    write_text(markdown_path, "\n\n".join(parts) + "\n")
    write_text(html_path, report.render(title, summary, results, shown, plots, skipped))
