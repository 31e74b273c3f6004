import numpy as np
import pytest
from dbnivec.tone.results import PUBLISHED

from dbnivec.evaluation.results import Items, summarise
from dbnivec.tone.systems import TONES

TEST_SET = [5943, 11508, 13776, 9975, 19614]  # the paper's Table 2
DIAGONALS = {  # of its Tables 3 to 5
    "p_svm": [75.62, 78.99, 67.21, 73.57, 76.86],
    "pa_svm": [80.76, 84.97, 72.21, 78.96, 82.73],
    "dbn_svm": [82.64, 87.14, 76.35, 81.91, 85.98],
}


@pytest.mark.parametrize("system", DIAGONALS)
def test_the_papers_confusions_give_its_table_6(system):
    references = np.repeat(range(5), TEST_SET)
    right = [
        np.arange(n) < round(n * p / 100) for n, p in zip(TEST_SET, DIAGONALS[system], strict=True)
    ]
    scores = np.eye(5)[np.where(np.concatenate(right), references, references - 1)]
    same = ["x"] * len(references)
    items = Items(TONES, same, list(map(str, references)), speakers=same, folds=same)
    figures = summarise(items, {system: {0: scores}}, system)["systems"][system]
    assert figures["wa"] == pytest.approx(float(PUBLISHED[system]), abs=0.01)
