import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score

from dbnivec.evaluation import significance


def simulated(rng, speakers, gain=0.0, size=60):
    """Whether each of two systems is right. Speakers differ in size, and in which suits them."""
    units = np.repeat(range(speakers), rng.integers(size // 3, 2 * size, speakers))
    chances = rng.uniform(0.5, 0.8, (2, speakers)) + np.array([[gain], [0]])
    new, old = 100.0 * (rng.random((2, len(units))) < chances[:, units])
    return new, old, rng.choice(3, len(units), p=[0.6, 0.3, 0.1]), units


@pytest.mark.parametrize("seed", range(3))
def test_the_test_of_ua_equals_scipys_swapping_of_speakers(seed):
    new, old, classes, units = simulated(np.random.default_rng(seed), 7, 0.05)
    answers = [np.where(each, classes, (classes + 1) % 3) for each in (new, old)]

    def gain(first, second):
        said = (np.choose(which[units].astype(int), answers) for which in (first, second))
        return np.subtract(*(balanced_accuracy_score(classes, each) for each in said))

    theirs = stats.permutation_test((np.zeros(7), np.ones(7)), gain, permutation_type="samples")
    assert significance.mean(new - old, classes) == pytest.approx(100 * theirs.statistic)
    assert significance.paired_p(new - old, classes, units) == pytest.approx(theirs.pvalue)


@pytest.mark.parametrize(("wins", "losses"), [(4, 0), (30, 18), (7, 7), (50_500, 50_000)])
def test_over_items_it_is_mcnemars(wins, losses):
    gains = np.repeat([100.0, -100, 0], [wins, losses, 400_000 if wins > 100 else 50])
    p = significance.paired_p(gains, np.zeros(len(gains), int), np.arange(len(gains)))
    assert p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=1e-6)


def test_many_speakers_are_drawn_to_the_exact_p(monkeypatch):
    new, old, classes, units = simulated(np.random.default_rng(0), 18, 0.04)
    exact = significance.paired_p(new - old, classes, units)
    monkeypatch.setattr(significance, "MOST_OUTCOMES", 4)
    assert significance.paired_p(new - old, classes, units) == pytest.approx(exact, abs=0.005)
    assert significance.paired_p(0 * new, classes, units) == 1


def test_with_equal_speakers_the_interval_is_students():
    right = np.array([20, 45, 31, 50, 12])
    values = 100.0 * (np.arange(50) < right[:, None]).ravel()
    ours = significance.interval(values, np.zeros(250, int), np.repeat(range(5), 50))
    assert ours == pytest.approx(list(stats.ttest_1samp(2 * right, 0).confidence_interval()))


def test_speakers_who_agree_by_chance_leave_an_interval():
    values, units = np.tile([100.0, 100, 100, 0], 2), np.repeat([0, 1], 4)
    margin = stats.sem(values) * stats.t.ppf(0.975, 1)
    ours = significance.interval(values, np.zeros(8, int), units)
    assert ours == pytest.approx([75 - margin, 75 + margin])


@pytest.mark.parametrize("speakers", [3, 6, 10])
def test_levels_hold_with_few_speakers(speakers):
    rng, false_findings, misses = np.random.default_rng(speakers), [], []
    for _ in range(600):
        new, old, classes, units = simulated(rng, speakers)
        false_findings.append(significance.paired_p(new - old, classes, units) < 0.05)
        low, high = significance.interval(new, classes, units)
        misses.append(not low <= 65 <= high)
    for errors in (false_findings, misses):
        assert stats.binomtest(sum(errors), 600, 0.05, "greater").pvalue > 0.01


def test_ten_speakers_can_show_a_large_gain():
    runs = (simulated(np.random.default_rng(seed), 10, 0.2) for seed in range(50))
    ps = [significance.paired_p(new - old, 0 * units, units) for new, old, _, units in runs]
    assert np.mean(np.less(ps, 0.05)) > 0.8


def test_holm():
    assert significance.holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert significance.holm([0.7, 0.6]) == [1, 1]
