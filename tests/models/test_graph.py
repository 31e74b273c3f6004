from itertools import product

import numpy as np
import pytest

from dbnivec.models.graph import JUNCTION, START, Graph
from tests.models.test_hmm import random_hmm


def least_costs(graph):
    """nodes x nodes: of going from one to the other in one step, through any junctions."""
    costs = np.full((len(graph.arcs),) * 2, np.inf)
    for node, arcs in enumerate(graph.arcs):
        costs[list(arcs), node] = list(arcs.values())
    for via in np.flatnonzero(np.equal(graph.columns, JUNCTION)):
        costs = np.minimum(costs, costs[:, [via]] + costs[[via]])
    return costs


@pytest.mark.parametrize("seed", range(10))
def test_the_best_of_all_paths_through_loops_and_shortcuts(seed):
    rng, graph = np.random.default_rng(seed), Graph()
    hub = graph.junction({START: rng.random()})
    one, two = graph.chain([0], {hub: rng.random()}), graph.chain([1, 2], {hub: rng.random()})
    graph.arcs[hub] |= {one[-1]: rng.random(), two[-1]: rng.random()}
    last = graph.chain([0], {hub: rng.random(), two[0]: rng.random()})
    graph.junction({last[-1]: 0, hub: rng.random()})
    scores, costs = rng.normal(size=(5, 3)), least_costs(graph)

    def total(path):
        gained = scores[range(5), np.take(graph.columns, path)].sum()
        return gained - costs[[START, *path], [*path, -1]].sum()

    best = max(map(total, product([*one, *two, *last], repeat=5)))
    assert total(graph.best_path(scores)) == pytest.approx(best, abs=1e-5)


def test_too_few_frames_for_any_path():
    graph = Graph()
    graph.junction({graph.chain([0, 0, 0], {START: 0})[-1]: 0})
    with pytest.raises(ValueError, match="no path"):
        graph.best_path(np.zeros((2, 1)))


def test_every_states_score_is_that_of_its_mixture():
    rng = np.random.default_rng(0)
    hmm, frames = random_hmm(rng, beam=1.0), rng.normal(size=(6, 3))
    expected = [hmm.state(state).log_likelihoods(frames) for state in range(4)]
    np.testing.assert_allclose(hmm.log_likelihoods(frames).T, expected, atol=1e-4)
