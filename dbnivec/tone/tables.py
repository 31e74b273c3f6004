"""The paper's Tables 2 to 6, with a run's figures."""

from collections.abc import Mapping

from dbnivec.evaluation.markup import Table
from dbnivec.evaluation.tables import Results, accuracy_table, confusion_table
from dbnivec.tone.systems import CONTROL, PAPER

# Their tables quote the paper.
NAMED_CORPORA = ("863", "AISHELL-1", "AISHELL-3", "Common Voice zh-CN", "THCHS-30")
PUBLISHED = {"p_svm": "74.42", "pa_svm": "79.96", "dbn_svm": "83.03"}  # Table 6, on 863


def tables(results: Results, training: Mapping[str, int] | None = None) -> list[Table]:
    """`training` counts each tone in the first fold's training set."""
    systems, tested = list(results["systems"]), results["classes"]
    sets = {"all folds" if results["folds"] > 1 else "test set": tested}
    if training and results["folds"] == 1:
        sets = {"training set": training} | sets
    counts = {name: [own.get(tone, 0) for tone in tested] for name, own in sets.items()}
    rows = [[name, *(f"{n:,}" for n in (sum(row), *row))] for name, row in counts.items()]
    confusions = [
        confusion_table(f"Table {number}: {system}, reference by hypothesis", results, system)
        for number, system in enumerate(PAPER, 3)
        if system in systems
    ]
    title = "Table 6: recognition rate (WA)"
    if any(each.startswith(CONTROL) for each in systems):
        title += f"; {CONTROL} is given the syllable and no audio"
    paper = PUBLISHED if results["corpus"] in NAMED_CORPORA else None
    return [
        Table("Table 2: syllables of each tone", [["", "total", *tested], *rows]),
        *confusions,
        accuracy_table(title, results, systems, "wa", paper, "863"),
    ]
