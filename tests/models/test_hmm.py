from itertools import combinations_with_replacement, pairwise

import numpy as np
import pytest

from dbnivec.models.gmm import Gmm
from dbnivec.models.hmm import Chain, Hmm, HmmSettings, equal_alignment, train_hmm


def random_hmm(rng, beam):
    sizes = rng.integers(1, 5, size=4)
    states = [
        Gmm(rng.dirichlet(np.ones(n)), rng.normal(size=(n, 3)), rng.uniform(0.5, 2, (n, 3)))
        for n in sizes
    ]
    return Hmm.of(states, beam)


def is_allowed(path, optional):
    """Every obligatory position is visited, and of each optional run all or none."""
    visited = np.isin(np.arange(len(optional)), path)
    torn = (optional[1:] & optional[:-1] & (visited[1:] != visited[:-1])).any()
    return visited[~optional].all() and not torn and all(a <= b for a, b in pairwise(path))


@pytest.mark.parametrize("seed", range(20))
def test_viterbi_finds_the_best_of_all_paths(seed):
    rng = np.random.default_rng(seed)
    hmm, frames = random_hmm(rng, beam=1e6), rng.normal(size=(6, 3))
    optional = rng.random(5) < 0.5
    optional[rng.integers(5)] = False
    chain = Chain(rng.integers(4, size=5), optional, silence_penalties=rng.random(6))
    densities = np.array([hmm.state(state).log_likelihoods(frames) for state in chain.states])

    def score(path):
        return (densities[path, range(6)] - chain.silence_penalties * optional[list(path)]).sum()

    paths = combinations_with_replacement(range(5), 6)
    best = max(score(each) for each in paths if is_allowed(each, optional))
    np.testing.assert_allclose(hmm.log_likelihoods(frames).T[chain.states], densities, atol=1e-4)
    path, log_likelihoods = hmm.align(frames, chain)
    assert is_allowed(path, optional)
    assert score(path) == pytest.approx(best, abs=1e-3)
    np.testing.assert_allclose(log_likelihoods, densities[path, range(6)], atol=1e-4)


@pytest.mark.parametrize("beam", [0.01, 5.0, 1e6])
@pytest.mark.parametrize("spare", [0, 1, 300])
def test_any_beam_reaches_the_end(beam, spare):
    rng = np.random.default_rng(spare)
    optional = rng.random(200) < 0.3
    frames = rng.normal(size=((~optional).sum() + spare, 3))
    chain = Chain(rng.integers(4, size=200), optional, np.zeros(len(frames)))
    assert is_allowed(random_hmm(rng, beam).align(frames, chain)[0], optional)


def test_too_few_frames_are_refused():
    chain = Chain(np.arange(3), np.zeros(3, bool), np.zeros(2))
    with pytest.raises(ValueError, match="2 frames cannot pass through 3 states"):
        random_hmm(np.random.default_rng(0), 10.0).align(np.zeros((2, 3)), chain)


def test_a_flat_start_finds_the_states_that_made_the_frames():
    rng = np.random.default_rng(0)
    means = rng.normal(0, 3, (4, 6))
    orders = [rng.permutation(4) for _ in range(40)]
    truths = [np.repeat(order, rng.integers(2, 20, size=4)) for order in orders]
    utterances = [rng.normal(means[truth]).astype(np.float32) for truth in truths]
    pairs = list(zip(orders, utterances, strict=True))
    chains = [Chain(order, np.zeros(4, bool), np.zeros(len(x))) for order, x in pairs]
    guesses = [order[equal_alignment(len(x), 4)] for order, x in pairs]
    hmm, history = train_hmm(utterances, chains, guesses, 5, HmmSettings(num_gauss=12, num_iters=8))
    found = [c.states[hmm.align(x, c)[0]] for x, c in zip(utterances, chains, strict=True)]
    assert np.mean(np.concatenate(found) == np.concatenate(truths)) > 0.99
    assert history["log_likelihood"][-1] > history["log_likelihood"][0]
    assert 8 < len(hmm.weights) <= 13  # the fifth state never occurs, and keeps one Gaussian
