"""The aligner's two searches: for any syllables at all, and for those of a text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from dbnivec.models.graph import START, Graph
from dbnivec.models.hmm import equal_alignment
from dbnivec.tone.text.pinyin import FINALS, INITIALS, Syllable, inventory

UNITS = ("sil", *INITIALS, *FINALS)
STATES = 3  # in each unit
GARBAGE = STATES * len(UNITS)  # one more state, for speech that the text lacks
STATE = np.int16  # a path has one for each frame, of hours perhaps

EDGE = [0, 1, 2]  # the silence that may stand before and after the speech
PAUSE = [0, 0, 1, 1, 1, 1, 2, 2]  # and between syllables: longer than a stop's closure
LAST_RESORT = 1e6  # the cost of leaving a syllable out of a forced alignment


@dataclass(frozen=True)
class Costs:
    """What a path loses, in log-likelihood against the best path of any syllables."""

    syllable: float = 10.0  # for each syllable on that path itself
    skip: float = 30.0  # for a run of the text's syllables that is not spoken
    skipped_syllable: float = 1.0  # and for each syllable in it
    garbage: float = 40.0  # for a stretch of speech that the text lacks
    garbage_frame: float = 2.0  # and for each frame of it
    worst_frame: float = 10.0  # at most, for a frame in any state


class Path(NamedTuple):
    states: np.ndarray  # of each frame
    spans: np.ndarray  # syllables x (first frame, frame after last); equal if it was not spoken

    @classmethod
    def joined(cls, parts: Sequence["Path"]) -> "Path":
        starts = np.cumsum([0, *(len(each.states) for each in parts)])
        spans = [each.spans + start for each, start in zip(parts, starts, strict=False)]
        return cls(np.concatenate([each.states for each in parts]), np.concatenate(spans))


def states_of(syllable: Syllable, most: int = 2 * STATES) -> list[int]:
    """Evenly fewer, where speech is too fast for every state to get a frame."""
    own = _states(syllable.initial) + _states(syllable.final)
    return own if len(own) <= most else [own[at] for at in equal_alignment(most, len(own))]


def _states(unit: str) -> list[int]:
    return [STATES * UNITS.index(unit) + k for k in range(STATES)] if unit else []


def phones(units: np.ndarray, spans: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """From each frame's unit and the syllables' spans, the spans and names of those units."""
    edges = np.union1d(np.flatnonzero(np.diff(units)) + 1, spans.astype(int))
    runs = np.column_stack([edges[:-1], edges[1:]])[units[edges[:-1]] > 0]
    return runs, [UNITS[unit] for unit in units[runs[:, 0]]]


def free_path(scores: np.ndarray, costs: Costs) -> Path:
    """Whichever syllables of Mandarin fit frames x states best."""
    if len(scores) < STATES:
        return Path(np.zeros(len(scores), STATE), np.zeros((0, 2), int))
    graph, onsets = _syllable_loop(costs.syllable)
    nodes = graph.best_path(scores)
    states = np.array(graph.columns, STATE)[nodes]
    starts = np.flatnonzero(np.isin(nodes, onsets) & (np.diff(nodes, prepend=-1) != 0))
    stops = np.union1d(starts, np.flatnonzero(np.append(states, 0) < STATES))
    return Path(states, np.column_stack([starts, stops[np.searchsorted(stops, starts, "right")]]))


@cache
def _syllable_loop(cost: float) -> tuple[Graph, list[int]]:
    """And the nodes at which a syllable begins."""
    graph, pairs = Graph(), sorted({(each.initial, each.final) for each in inventory().values()})
    between = graph.junction({START: 0, graph.chain(EDGE, {START: 0})[-1]: 0})
    initials = {unit: graph.chain(_states(unit), {between: cost}) for unit in INITIALS}
    alone = [graph.chain(_states(final), {between: cost}) for first, final in pairs if not first]
    finals = [
        graph.chain(
            _states(unit), {initials[i][-1]: 0 for i, final in pairs if i and final == unit}
        )
        for unit in FINALS
    ]
    ends = (*alone, *finals, graph.chain(PAUSE, {between: 0}))
    graph.arcs[between] |= {each[-1]: 0 for each in ends}
    graph.junction({between: 0, graph.chain(EDGE, {between: 0})[-1]: 0})
    return graph, [each[0] for each in (*initials.values(), *alone)]


def text_path(
    scores: np.ndarray, text: Sequence[Syllable], costs: Costs | None, pauses: bool = True
) -> Path:
    """The text's syllables in frames x (states, GARBAGE). Without `costs`, all must be spoken."""
    graph, chains = Graph(), []
    most = 2 * STATES if costs else max(1, len(scores) // max(1, len(text)))
    opening, each_skip = (costs.skip, costs.skipped_syllable) if costs else (0, LAST_RESORT)

    def gap(after: int, silence: list[int]) -> dict[int, float]:
        """The ways from one syllable to the next."""
        arcs = {after: 0.0}
        if pauses:
            arcs[graph.chain(silence, {after: 0})[-1]] = 0
            arcs[graph.chain([GARBAGE], {after: costs.garbage if costs else LAST_RESORT})[0]] = 0
        return arcs

    after, skipping = START, dict[int, float]()
    for number, syllable in enumerate(text):
        chains.append(graph.chain(states_of(syllable, most), gap(after, PAUSE if number else EDGE)))
        skipped = graph.junction({after: opening + each_skip} | skipping)
        after, skipping = graph.junction({chains[-1][-1]: 0, skipped: 0}), {skipped: each_skip}
    graph.junction(gap(after, EDGE))
    nodes = graph.best_path(scores)  # they never fall
    limits = np.array([(each[0], each[-1] + 1) for each in chains], int).reshape(-1, 2)
    return Path(np.array(graph.columns, STATE)[nodes], np.searchsorted(nodes, limits))
