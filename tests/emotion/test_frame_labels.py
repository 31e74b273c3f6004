import numpy as np
import pytest

from dbnivec.emotion.frame_labels import smooth, top_n


@pytest.mark.parametrize("length", [1, 2, 7, 60])
@pytest.mark.parametrize("k", [0, 2, 10])
def test_smoothing_is_the_mean_of_the_window_inside_the_utterance(length, k):
    values = np.random.default_rng(length).normal(-100, 5, (length, 4)).astype(np.float32)
    obvious = [values[max(0, t - k) : t + k + 1].mean(axis=0) for t in range(length)]
    np.testing.assert_allclose(smooth(values, k), obvious, rtol=1e-6)


@pytest.mark.parametrize("n", [1, 2, 8, 16, 20])
def test_top_n_keeps_the_largest_as_they_are(n):
    posteriors = np.random.default_rng(n).dirichlet(np.ones(16), 50)
    obvious = [[p if p in sorted(row)[-n:] else 0 for p in row] for row in posteriors]
    np.testing.assert_array_equal(top_n(posteriors, n), obvious)
