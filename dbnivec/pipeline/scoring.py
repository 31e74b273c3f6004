"""The last stage of both papers: predictions, results.json, RESULTS.md and report.html."""

import csv
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import product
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

ITEMS = {"emotion": "utterance", "tone": "syllable"}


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
    seeds, items = exp.options["seed"], cache(items)

    def archives(system: str, seed: int) -> list[Path]:
        return [scores_of(exp, system, fold) for fold in exp.folds if fold.seed == seed]

    @cache
    def pooled(system: str, seed: int) -> np.ndarray:
        if not items().ids:
            raise InputError(f"nothing is left to score; see {exp.dir / 'skipped.tsv'}")
        return stack_vectors(archives(system, seed), items().ids)

    def write_predictions(path: Path, system: str, seed: int) -> None:
        write_text(path, format_tsv(items().prediction_rows(pooled(system, seed))))

    def score() -> None:
        scores = {system: {seed: pooled(system, seed) for seed in seeds} for system in systems}
        results = summarise(items(), scores, baseline) | {"conditions": conditions}
        _publish(exp, results, tables, plots(), *outputs)

    for system, seed in product(systems, seeds):
        name = f"{system}/predictions{exp.seed_suffix(seed)}"
        path = exp.dir / f"{name}.tsv"
        write = partial(write_predictions, path, system, seed)
        yield Task(name, write, [*archives(system, seed), *inputs], [path], {}, inline=True)
    yield Task(
        "score",
        score,
        inputs=[
            *(scores_of(exp, system, fold) for system in systems for fold in exp.folds),
            *(exp.dir / name for name in ("skipped.tsv", "corpus.json")),
            *inputs,
        ],
        outputs=outputs,
        settings={"systems": list(systems), "seed": seeds, "conditions": conditions},
        inline=True,
    )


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
        f"{_counted(results['scored'], ITEMS[exp.paper])} scored and "
        f"{_counted(len(skipped), 'utterance')} skipped; "
        f"{_counted(results['speakers'], 'test speaker')} in {_counted(results['folds'], 'fold')}; "
        + (f"mean ± standard deviation over seeds {seeds}" if seeds[1:] else f"seed {seeds[0]}")
        + f". {results['conditions']} {corpus['note']}"
    ).strip()
    title, shown = f"{exp.paper.capitalize()} recognition: {corpus['name']}", tables(results)
    parts = [f"# {escape(title)}", summary, *(table.markdown() for table in shown)]
    write_json(json_path, results)
    write_text(markdown_path, "\n\n".join(parts) + "\n")
    write_text(html_path, report.render(title, summary, results, shown, plots, skipped))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
