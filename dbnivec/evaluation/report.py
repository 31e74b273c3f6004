"""One self-contained HTML page for an experiment."""

import base64
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dbnivec.evaluation import tables
from dbnivec.evaluation.plots import Plot
from dbnivec.evaluation.tables import Results, Table

MOST_SKIPPED_ROWS = 200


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
        plots=[(plot["title"], _svg(plot)) for plot in plots if plot["series"]],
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
        for name, (x, y) in plot["series"].items():
            axes.plot(x, y, "." if plot["scatter"] else ".-", label=name, markersize=5, alpha=0.8)
        axes.set(xlabel=plot["x_label"], ylabel=plot["y_label"])
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize=9)
        picture = io.BytesIO()
        figure.savefig(picture, format="svg", metadata={"Date": None})
    return base64.b64encode(picture.getvalue()).decode()
