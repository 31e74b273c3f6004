import numpy as np
import pytest

from dbnivec.evaluation.results import Answers, summarise
from dbnivec.tone.syllables import TONES
from dbnivec.tone.tables import PUBLISHED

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
    hypotheses = np.where(np.concatenate(right), references, (references + 1) % 5)
    answers = Answers(TONES, references, {system: {0: hypotheses}})
    figures = summarise(answers, ["x"] * len(references), system)["systems"][system]
    assert figures["wa"] == pytest.approx(float(PUBLISHED[system]), abs=0.01)
