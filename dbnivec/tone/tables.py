"""The paper's Tables 2 to 6, with a run's figures."""

from collections.abc import Sequence

from dbnivec.evaluation.tables import Results, Table, accuracy_table, confusion_table
from dbnivec.tone.systems import CONTROL, PAPER

PUBLISHED = {"p_svm": "74.42", "pa_svm": "79.96", "dbn_svm": "83.03"}  # Table 6, on 863


def tables(results: Results, training_counts: Sequence[int] | None) -> list[Table]:
    """`training_counts` are those of each tone, where the corpus has a training set of its own."""
    confusions = [
        confusion_table(f"Table {number}: {system}, reference by hypothesis", results, system)
        for number, system in enumerate(PAPER, 3)
        if system in results["systems"]
    ]
    title = f"Table 6: recognition rate (WA); {CONTROL} is told the syllable and hears nothing"
    rates = accuracy_table(title, results, list(results["systems"]), "wa", PUBLISHED, "863")
    tested = list(results["classes"].values())
    counts = (
        {"training set": training_counts, "test set": tested}
        if training_counts
        else {"all folds": tested}
    )
    rows = [[name, *(f"{n:,}" for n in (sum(row), *row))] for name, row in counts.items()]
    distribution = Table(
        "Table 2: syllables of each tone", [["", "total", *results["classes"]], *rows]
    )
    return [distribution, *confusions, rates]
