"""One self-contained HTML page for an experiment."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.evaluation import tables
from dbnivec.evaluation.tables import Results, Table

MOST_POINTS = 2000
MOST_SKIPPED_ROWS = 200


@dataclass(frozen=True)
class Plot:
    """`series` maps each legend entry to its x and y values."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, tuple[Any, Any]]
    scatter: bool = False


def curves(title: str, x_label: str, y_label: str, values: Mapping[str, Sequence[float]]) -> Plot:
    series = {name: (range(1, len(each) + 1), each) for name, each in values.items()}
    return Plot(title, x_label, y_label, series)


def embedding(title: str, vectors: np.ndarray, labels: Sequence[str]) -> Plot:
    """The two directions in which the class means of the whitened vectors differ most."""
    names, index = np.unique(labels, return_inverse=True)
    centred = vectors - vectors.mean(0)
    # Whitening by fewer axes than items, or chance alone would part the classes.
    white = np.linalg.svd(centred, full_matrices=False)[0][:, : max(2, len(vectors) // 10)]
    means = np.array(
        [white[index == k].mean(0) * np.mean(index == k) ** 0.5 for k in range(len(names))]
    )
    points = np.pad(white @ np.linalg.svd(means)[2][:2].T, ((0, 0), (0, 2))) * len(white) ** 0.5
    shown = np.random.default_rng(0).permutation(len(points)) < MOST_POINTS
    series = {name: tuple(points[shown & (index == k), :2].T) for k, name in enumerate(names)}
    return Plot(title, "first discriminant", "second discriminant", series, scatter=True)


def render(
    title: str,
    summary: str,
    results: Results,
    main_tables: Sequence[Table],
    plots: Sequence[Plot],
    skipped: Sequence[Sequence[str]],
) -> str:
    from jinja2 import Template

    note = f"The first {MOST_SKIPPED_ROWS}; see skipped.tsv." * (len(skipped) > MOST_SKIPPED_ROWS)
    page = Template(Path(__file__).with_name("report.html").read_text("utf-8"), autoescape=True)
    return page.render(
        title=title,
        summary=summary,
        tables=main_tables,
        confusions=[tables.confusion_table(name, results, name) for name in results["systems"]],
        plots=[(plot.title, _svg(plot)) for plot in plots if plot.series],
        speakers=tables.speaker_table(results),
        skipped=skipped and Table("", [["id", "reason"], *skipped[:MOST_SKIPPED_ROWS]], note),
        text=tables.cell_text,
    )


def _svg(plot: Plot) -> str:
    """Base64, for an `img`: nothing in the picture can then act on the page."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    style: Any = {"svg.fonttype": "none", "svg.hashsalt": "dbnivec", "text.parse_math": False}
    with rc_context(style), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # the browser draws the text, in its own fonts
        figure = Figure(figsize=(6, 3.6))
        axes = figure.add_axes((0.13, 0.14, 0.6, 0.82))
        for name, (x, y) in plot.series.items():
            axes.plot(x, y, "." if plot.scatter else ".-", label=name, markersize=5, alpha=0.8)
        axes.set(xlabel=plot.x_label, ylabel=plot.y_label)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return base64.b64encode(picture.getvalue()).decode()
