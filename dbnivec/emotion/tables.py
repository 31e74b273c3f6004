"""The paper's Tables 1 to 3, with a run's figures."""

from dbnivec.emotion.systems import PAPER
from dbnivec.evaluation.markup import Table
from dbnivec.evaluation.results import is_swept
from dbnivec.evaluation.tables import Results, accuracy_table, recall_table

NAMED_CORPORA = ("IEMOCAP", "EmoDB", "CREMA-D", "RAVDESS")  # their tables quote the paper
# WA / UA on IEMOCAP, as printed in the paper's Tables 1 and 3.
PUBLISHED = {
    "ivector": "56.4 / 57.5",
    "dbn": "56.7 / 58.1",
    "dbn_top2": "57.2 / 58.6",
    "dbn_top4": "56.6 / 57.9",
    "dbn_top8": "56.8 / 58.1",
    "dbn_smooth2": "57.1 / 58.4",
    "dbn_smooth4": "57.0 / 58.3",
    "dbn_smooth7": "56.6 / 58.2",
    "dbn_smooth10": "56.4 / 57.8",
    "dbn_top2+dbn_smooth2": "57.6 / 58.9",
    "dbn_top2+dbn_smooth4": "58.0 / 59.3",
    "dbn_top2+dbn_smooth7": "58.1 / 59.6",
    "dbn_top2+dbn_smooth10": "58.1 / 59.5",
}


def tables(results: Results) -> list[Table]:
    systems, quoted = list(results["systems"]), results["corpus"] in NAMED_CORPORA

    def accuracies(title: str, rows: list[str]) -> list[Table]:
        paper = PUBLISHED if quoted else None
        table = accuracy_table(title, results, rows, "ua", paper, "IEMOCAP (WA / UA)")
        return [table] if rows else []

    if any(map(is_swept, systems)):
        return [*accuracies("The sweep", systems), recall_table("Accuracy of each class", results)]
    papers = [system for system in systems if system in PAPER]
    return [
        *accuracies("Table 1: single systems", [each for each in papers if "+" not in each]),
        recall_table("Table 2: accuracy of each class", results),
        *accuracies("Table 3: decision-level fusion", [each for each in papers if "+" in each]),
        *accuracies("Beyond the paper", [each for each in systems if each not in PAPER]),
    ]
