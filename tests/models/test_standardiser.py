import numpy as np
from sklearn.preprocessing import StandardScaler

from dbnivec.models.standardiser import Standardiser


def test_equals_scikit_learn_with_a_constant_column_and_one_near_ten_thousand():
    rows = np.random.default_rng(0).normal([0, 7, 1e4], [3, 0, 0.1], (5000, 3)).astype(np.float32)
    standardise = Standardiser.fit(np.array_split(rows, 7))
    expected = StandardScaler().fit_transform(rows.astype(float))
    np.testing.assert_allclose(standardise(rows), expected, atol=0.01)
