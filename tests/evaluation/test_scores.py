import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from dbnivec.evaluation import report, scores
from dbnivec.evaluation.results import Items, summarise
from dbnivec.evaluation.tables import recall_table
from dbnivec.files import format_tsv


def test_first_row_of_the_papers_table_2_gives_its_table_1():
    totals = np.array([1103, 1636, 1708, 1084])
    right = totals * np.array([65.4, 50.7, 51.6, 64.8]) / 100
    counts = np.diag(right) + np.roll(np.diag(totals - right), 1, axis=1)
    assert round(scores.weighted_accuracy(counts), 1) == 56.7
    assert round(scores.unweighted_accuracy(counts), 1) == 58.1


def test_the_papers_z_test():
    assert scores.z_test(58.1, 56.4, 5531) == pytest.approx(0.035, abs=0.001)
    assert scores.z_test(100, 100, 10) == 0.5


def random_items(seed, classes="abcd", count=600):
    rng = np.random.default_rng(seed)
    references = rng.choice(list(classes), count).tolist()
    speakers = [f"s{n}" for n in rng.integers(12, size=count)]
    items = Items(list(classes), [str(n) for n in range(count)], references, speakers, speakers)
    truth = np.array([[each == name for name in classes] for each in references])
    return items, truth, rng.normal(size=truth.shape)


@pytest.mark.parametrize("seed", range(5))
def test_accuracies_equal_scikit_learns(seed):
    items, truth, noise = random_items(seed)
    figures = summarise(items, {"x": {0: truth + noise}}, "x")["systems"]["x"]
    hypotheses = np.array(items.classes)[(truth + noise).argmax(1)]
    assert figures["wa"] == pytest.approx(100 * accuracy_score(items.references, hypotheses))
    assert figures["ua"] == pytest.approx(
        100 * balanced_accuracy_score(items.references, hypotheses)
    )
    assert figures["ua_interval"][0] < figures["ua"] < figures["ua_interval"][1]


def test_the_bootstrap_is_paired():
    items, truth, noise = random_items(0)
    systems = {
        "old": {0: truth + noise},
        "same": {0: truth + noise},
        "new": {0: 1.2 * truth + noise},
    }
    figures = summarise(items, systems, "old")["systems"]
    assert figures["same"]["against_baseline"]["ua"]["interval"] == [0, 0]
    gain = figures["new"]["against_baseline"]["ua"]
    assert gain["bootstrap_p"] < 0.001 < gain["z_test_p"]


def test_seeds_give_mean_and_spread():
    items, truth, noise = random_items(0)
    figures = summarise(items, {"x": {0: truth + noise, 1: truth - noise}}, "x")["systems"]["x"]
    each = [run["ua"] for run in figures["seeds"].values()]
    assert figures["ua"] == pytest.approx(np.mean(each))
    assert figures["ua_std"] == pytest.approx(abs(each[0] - each[1]) / 2**0.5)


def test_labels_stay_text_in_pages_and_spreadsheets():
    classes = ["<script>x</script>", "$a|b$"]
    items, truth, _ = random_items(0, classes)
    results = summarise(items, {"x": {0: truth * 1.0}}, "x")
    table, plot = recall_table("t", results), report.embedding("e", truth * 1.0, items.references)
    assert "<script>" not in report.render("t", "", results, [table], [plot], [[classes[0], "why"]])
    assert r"\<script>" in table.markdown()
    assert r"$a\|b$" in table.markdown()
    assert format_tsv([["=1+1", "@a", "-x", "-1.5"]]) == "'=1+1\t'@a\t'-x\t-1.5\n"
