import numpy as np
import pytest
from sklearn.metrics import accuracy_score, balanced_accuracy_score

from dbnivec.evaluation import scores
from dbnivec.evaluation.groups import by_group
from dbnivec.evaluation.results import Answers, summarise


def test_first_row_of_the_papers_table_2_gives_its_table_1():
    totals = np.array([1103, 1636, 1708, 1084])
    right = totals * np.array([65.4, 50.7, 51.6, 64.8]) / 100
    counts = np.diag(right) + np.roll(np.diag(totals - right), 1, axis=1)
    assert round(scores.weighted_accuracy(counts), 1) == 56.7
    assert round(scores.unweighted_accuracy(counts), 1) == 58.1


def test_the_papers_z_test():
    assert scores.z_test(58.1, 56.4, 5531) == pytest.approx(0.035, abs=0.001)
    assert scores.z_test(100, 100, 10) == 0.5


def random_items(seed, count=600):
    rng = np.random.default_rng(seed)
    references, speakers = rng.integers(4, size=count), rng.integers(12, size=count)
    return references, [f"s{n}" for n in speakers], rng.normal(size=(count, 4))


def answers(references, **systems):
    """A system is given as what it adds to the true class's score, under each seed."""
    said = {
        name: dict(enumerate((np.eye(4)[references] + each).argmax(1) for each in runs))
        for name, runs in systems.items()
    }
    return Answers("abcd", references, said)


@pytest.mark.parametrize("seed", range(5))
def test_accuracies_equal_scikit_learns(seed):
    references, speakers, noise = random_items(seed)
    said = answers(references, x=[noise])
    figures, hypotheses = summarise(said, speakers, "x")["systems"]["x"], said.systems["x"][0]
    assert figures["wa"] == pytest.approx(100 * accuracy_score(references, hypotheses))
    assert figures["ua"] == pytest.approx(100 * balanced_accuracy_score(references, hypotheses))
    assert figures["ua_interval"][0] < figures["ua"] < figures["ua_interval"][1]


def test_the_tables_test_is_paired():
    references, speakers, noise = random_items(0)
    said = answers(references, old=[noise], same=[noise], new=[noise / 1.2])
    figures = summarise(said, speakers, "old")["systems"]
    assert figures["same"]["against_baseline"]["ua"]["interval"] == [0, 0]
    gain = figures["new"]["against_baseline"]["ua"]
    assert gain["p"] < 0.001 < gain["z_test_p"]


def test_seeds_give_mean_and_standard_deviation():
    references, speakers, noise = random_items(0)
    figures = summarise(answers(references, x=[noise, -noise]), speakers, "x")["systems"]["x"]
    each = [run["ua"] for run in figures["seeds"].values()]
    assert figures["ua"] == pytest.approx(np.mean(each))
    assert figures["ua_std"] == pytest.approx(abs(each[0] - each[1]) / 2**0.5)


def test_groups_equal_scikit_learns_and_numbers_are_binned():
    references, speakers, noise = random_items(0)
    said = answers(references, x=[noise])
    items = {
        "speaker": speakers,
        "age": [*map(str, range(1, 501)), *[""] * 100],
        "remark": [f"remark {n}" for n in range(600)],
    }
    groups = by_group(said, items)
    assert list(groups) == ["speaker", "age"]
    assert list(groups["speaker"]) == [f"s{n}" for n in range(12)]
    assert list(groups["age"]) == [*(f"{n + 1} to {n + 100}" for n in range(0, 500, 100)), "(none)"]
    second = references[100:200], said.systems["x"][0][100:200]
    assert groups["age"]["101 to 200"] == {
        "scored": 100,
        "wa": {"x": pytest.approx(100 * accuracy_score(*second))},
        "ua": {"x": pytest.approx(100 * balanced_accuracy_score(*second))},
    }
