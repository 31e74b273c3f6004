"""Tables of results, and their Markdown form."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbnivec.evaluation.scores import row_shares

NONE = "–"

Results = Mapping[str, Any]


@dataclass(frozen=True)
class Table:
    """Floats are percentages. The first row is the header."""

    title: str
    rows: Sequence[Sequence[str | float]]
    note: str = ""
    shaded: bool = False

    def markdown(self) -> str:
        cells = [[escape(cell_text(cell)) for cell in row] for row in self.rows]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
        cells.insert(1, ["-" * width for width in widths])
        lines = ["| " + " | ".join(map(str.ljust, row, widths)) + " |" for row in cells]
        return "\n\n".join(filter(None, [f"## {self.title}", "\n".join(lines), escape(self.note)]))


def cell_text(cell: str | float) -> str:
    return cell if isinstance(cell, str) else NONE if np.isnan(cell) else f"{cell:.1f}"


def escape(text: str) -> str:
    """Keeps users' labels from becoming Markdown links, HTML or table columns."""
    return re.sub(r"[\\|*`\[]|<(?! )", r"\\\g<0>", text)


def accuracy_table(
    title: str,
    results: Results,
    systems: Sequence[str],
    measure: str,
    paper: Mapping[str, str],
    paper_corpus: str,
) -> Table:
    """WA and UA, the gain in `measure` over the baseline, and what the paper printed."""
    header = ["system", "WA", "UA", f"{measure.upper()} gain", "z-test p", "bootstrap p"]
    rows = [[*header, f"paper, on {paper_corpus}"]]
    for name in systems:
        figures = results["systems"][name]
        gain = figures.get("against_baseline", {}).get(measure)
        rows.append(
            [
                name,
                _accuracy(figures, "wa"),
                _accuracy(figures, "ua"),
                f"{gain['gain']:+.1f}{_range(gain.get('interval'), '+')}" if gain else NONE,
                *(_p(gain, test) for test in ("z_test_p", "bootstrap_p")),
                paper.get(name, NONE),
            ]
        )
    note = (
        "Per cent, with 95% intervals from a bootstrap over speakers. Gains and one-tailed tests "
        f"are against {results['baseline']}. The last column quotes the paper, on its own corpus."
    )
    return Table(title, rows, note)


def recall_table(title: str, results: Results) -> Table:
    classes = list(results["classes"])
    rows = [
        [name, *(figures["recall"].get(each, NONE) for each in classes)]
        for name, figures in results["systems"].items()
    ]
    return Table(title, [["system", *classes], *rows])


def confusion_table(title: str, results: Results, system: str) -> Table:
    """Rows are references, in per cent."""
    shares = row_shares(np.array(results["systems"][system]["confusion"]))
    rows = [[name, *row] for name, row in zip(results["classes"], shares.tolist(), strict=True)]
    return Table(title, [["", *results["classes"]], *rows], shaded=True)


def speaker_table(results: Results) -> Table:
    columns = [figures["wa_by_speaker"] for figures in results["systems"].values()]
    rows = [[speaker, *(column[speaker] for column in columns)] for speaker in columns[0]]
    return Table("WA by speaker", [["speaker", *results["systems"]], *rows], shaded=True)


def _accuracy(figures: Results, measure: str) -> str:
    spread = f" ± {figures[f'{measure}_std']:.1f}" if "seeds" in figures else ""
    return f"{figures[measure]:.1f}{spread}{_range(figures.get(f'{measure}_interval'))}"


def _range(interval: Sequence[float] | None, sign: str = "") -> str:
    return f" ({interval[0]:{sign}.1f}, {interval[1]:{sign}.1f})" if interval else ""


def _p(gain: Results | None, test: str) -> str:
    if not gain or test not in gain:
        return NONE
    return f"{gain[test]:.3f}" if gain[test] >= 0.001 else "< 0.001"
