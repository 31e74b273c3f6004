"""The tables that both papers' results are made of."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dbnivec.evaluation.markup import NONE, Table
from dbnivec.evaluation.results import is_swept
from dbnivec.evaluation.scores import row_shares

Results = Mapping[str, Any]


def accuracy_table(
    title: str,
    results: Results,
    systems: Sequence[str],
    measure: str,
    paper: Mapping[str, str] | None = None,
    paper_corpus: str = "",
) -> Table:
    """WA and UA, any gain in `measure` over the baseline, and whatever the `paper` printed."""
    figures = [results["systems"][name] for name in systems]
    gains = [each.get("against_baseline", {}).get(measure, {}) for each in figures]
    columns = {
        "system": list(systems),
        "WA": [accuracy_text(each, "wa") for each in figures],
        "UA": [accuracy_text(each, "ua") for each in figures],
    }
    notes = ["Per cent."]
    if results["speakers"] > 1:
        notes = ["Per cent, with 95% jackknife intervals over speakers."]
    if any(gains):
        columns[f"{measure.upper()} gain"] = list(map(gain_text, gains))
        columns["z-test p"] = [p_text(each.get("z_test_p")) for each in gains]
        columns["permutation p"] = [p_text(each.get("p")) for each in gains]
        notes.append(
            f"Gains are against {results['baseline']}. The z-test is one-tailed and over items; "
            "the permutation test is two-sided and over speakers."
        )
    if paper and paper.keys() & systems:
        columns[f"paper, on {paper_corpus}"] = [paper.get(name, NONE) for name in systems]
        notes.append("The last column quotes the paper, on its own corpus.")
    notes += [sweep_note(results, measure), replaced_note(results["replaced"])]
    return Table(title, rows_of(columns), " ".join(filter(None, notes)))


def recall_table(title: str, results: Results) -> Table:
    classes = [name for name, count in results["classes"].items() if count]
    rows = [
        [name, *(figures["recall"][each] for each in classes)]
        for name, figures in results["systems"].items()
    ]
    return Table(title, [["system", *classes], *rows])


def confusion_table(title: str, results: Results, system: str) -> Table:
    """Rows are references, in per cent."""
    classes, counts = results["classes"], np.array(results["systems"][system]["confusion"])
    shares = zip(classes, row_shares(counts).tolist(), strict=True)
    rows = [[name, *row] for name, row in shares if classes[name]]
    return Table(title, [["", *classes], *rows], shaded=True)


def sweep_note(results: Results, measure: str) -> str:
    if not (swept := list(filter(is_swept, results["systems"]))):
        return ""
    best = max(swept, key=lambda name: results["systems"][name][measure])
    return (
        f"The sweep's best row, {best}, was chosen on the test speakers, so its score is "
        "optimistic."
    )


def replaced_note(files: Sequence[str]) -> str:
    return f"These files are the user's, not the recipe's: {', '.join(files)}." if files else ""


def rows_of(columns: Mapping[str, Sequence[str]]) -> list[Sequence[str]]:
    return [list(columns), *zip(*columns.values(), strict=True)]


def accuracy_text(figures: Results, measure: str) -> str:
    std = f" ± {figures[f'{measure}_std']:.1f}" if f"{measure}_std" in figures else ""
    share = round(figures[measure], 9)  # so that 43.75 is shown alike, however it was summed
    return f"{share:.1f}{std}{_range(figures.get(f'{measure}_interval'))}"


def gain_text(gain: Results) -> str:
    if "gain" not in gain:
        return NONE
    return f"{round(gain['gain'], 9):+z.1f}{_range(gain.get('interval'), '+')}"


def p_text(p: float | None) -> str:
    return NONE if p is None else f"{p:.3f}" if p >= 0.001 else "< 0.001"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _range(interval: Sequence[float] | None, sign: str = "") -> str:
    return f" ({interval[0]:{sign}z.1f}, {interval[1]:{sign}z.1f})" if interval else ""
