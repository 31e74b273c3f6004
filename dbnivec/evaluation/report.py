"""report.html: one offline page. Its tables and plots are drawn here, its lists by report.js."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.evaluation import clips, groups
from dbnivec.evaluation.items import CONTEXT, PLACE
from dbnivec.evaluation.listing import list_items
from dbnivec.evaluation.markup import Table, cell_text
from dbnivec.evaluation.plots import Plot
from dbnivec.evaluation.predictions import Columns, Predictions
from dbnivec.evaluation.results import Answers
from dbnivec.evaluation.tables import Results

MOST_SKIPPED_ROWS = 200
LEFT, RIGHT, TOP, BOTTOM = 56, 400, 10, 220  # of a plot's axes, in its picture


def error_lists(
    folder: Path,
    items: Columns,
    answers: Answers,
    systems: Mapping[str, Predictions],
    channel: int | None,
) -> dict[str, Any]:
    """What report.js lists. Writes its clips into `folder`."""
    listing = list_items(answers, {name: each.probabilities for name, each in systems.items()})
    audio = clips.write_clips(folder, items, listing.items, channel)
    unshown = ("id", "reference", *PLACE)
    further = [name for name in dict.fromkeys([*CONTEXT, *items]) if name not in unshown]
    times = [name for name in ("start", "end") if any(items.get(name, ()))]
    columns = [name for name in (*further, *times) if name in items]
    rows = [
        {
            "id": items["id"][item],
            "reference": items["reference"][item],
            "cells": [items[name][item] for name in columns],
            "answers": [
                [each.hypotheses[item], round(float(each.probabilities[item]), 6)]
                for each in systems.values()
            ],
            "clips": audio[item],
        }
        for item in listing.items
    ]
    errors = list(listing.errors.values())
    return {"columns": columns, "rows": rows, "errors": errors, "pairs": listing.pairs}


def render(
    title: str,
    summary: str,
    results: Results,
    tables: Sequence[Table],
    lists: Mapping[str, Any],
    plots: Sequence[Plot],
    skipped: Sequence[Sequence[str]],
) -> str:
    from jinja2 import Environment, FileSystemLoader

    pages = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    pages.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    is_cut = len(skipped) > MOST_SKIPPED_ROWS
    note = f"The first {MOST_SKIPPED_ROWS}; see skipped.tsv." if is_cut else ""
    return pages.get_template("report.html").render(
        title=title,
        summary=summary,
        results=results,
        tables=tables,
        data={**lists, **_figures(results)},
        plots=[drawn for plot in plots if (drawn := _drawn(plot))],
        box={"left": LEFT, "right": RIGHT, "top": TOP, "bottom": BOTTOM},
        skipped=skipped and Table("", [["id", "reason"], *skipped[:MOST_SKIPPED_ROWS]], note),
        text=cell_text,
        clips=clips,
        groups=groups,
    )


def _figures(results: Results) -> dict[str, Any]:
    """As lists, since JavaScript would reorder the keys of an object that look like numbers."""

    def row(value: str, figures: Results) -> dict[str, Any]:
        shares = {m: [round(x, 2) for x in figures[m].values()] for m in ("wa", "ua")}
        return {"value": value, "scored": figures["scored"], **shares}

    return {
        "systems": list(results["systems"]),
        "classes": list(results["classes"]),
        "confusions": [each["confusion"] for each in results["systems"].values()],
        "groups": [
            {"column": column, "rows": [row(*each) for each in values.items()]}
            for column, values in results["groups"].items()
        ],
    }


def _drawn(plot: Plot) -> dict[str, Any] | None:
    """With its points and ticks where they lie in the picture; None if it has no points."""
    series = {name: np.array(xy, float).T for name, xy in plot["series"].items()}
    series = {name: points[np.isfinite(points).all(1)] for name, points in series.items()}
    if not (series := {name: points for name, points in series.items() if len(points)}):
        return None
    xs, ys = (_ticks(values) for values in np.concatenate([*series.values()]).T)

    def across(x: np.ndarray) -> list[float]:
        return np.interp(x, xs[[0, -1]], [LEFT, RIGHT]).round(1).tolist()

    def up(y: np.ndarray) -> list[float]:
        return np.interp(y, ys[[0, -1]], [BOTTOM, TOP]).round(1).tolist()

    return {
        **plot,
        "series": {
            name: [f"{x} {y}" for x, y in zip(across(p[:, 0]), up(p[:, 1]), strict=True)]
            for name, p in series.items()
        },
        "x_ticks": list(zip(across(xs), map("{:zg}".format, xs), strict=True)),
        "y_ticks": list(zip(up(ys), map("{:zg}".format, ys), strict=True)),
    }


def _ticks(values: np.ndarray) -> np.ndarray:
    """About five round numbers that span the values."""
    low, high = values.min(), values.max()
    rough = (high - low) / 6 or abs(high) / 6 or 1
    if np.all(values == values.round()):
        rough = max(rough, 1)
    power = 10 ** math.floor(math.log10(rough))
    step = next(each * power for each in (1, 2, 5, 10) if each * power >= rough)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)
