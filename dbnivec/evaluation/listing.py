"""The items that the report lists: the most confident errors and disagreements."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import chain, combinations, islice, takewhile, zip_longest
from typing import Any

import numpy as np

from dbnivec.evaluation.results import Answers

# Over all systems, so that neither the page nor its clips grow with the corpus.
MOST_ERRORS, MOST_DISAGREEMENTS = 300, 200


@dataclass(frozen=True)
class Listing:
    """Under each system's first seed."""

    items: list[int]  # in their own order
    errors: dict[str, dict[str, Any]]  # by system: their `total`, and the `rows` of `items`
    pairs: list[dict[str, Any]]  # the same for two `systems`, and how often each alone is `right`


def list_items(answers: Answers, probabilities: Mapping[str, np.ndarray]) -> Listing:
    labels = {name: next(iter(runs.values())) for name, runs in answers.systems.items()}
    right = {name: hypotheses == answers.references for name, hypotheses in labels.items()}
    errors = {name: _ranked(~right[name], probabilities[name]) for name in labels}
    pairs = {
        (a, b): _ranked(labels[a] != labels[b], probabilities[a] + probabilities[b])
        for a, b in combinations(labels, 2)
    }
    chosen = _in_turn(errors.values(), MOST_ERRORS) | _in_turn(pairs.values(), MOST_DISAGREEMENTS)
    row_of = {item: row for row, item in enumerate(sorted(chosen))}

    def listed(total: int, ranked: list[int]) -> dict[str, Any]:
        """Up to the first gap, so that none that is left out is more confident."""
        rows = [row_of[item] for item in takewhile(chosen.__contains__, ranked)]
        return {"total": total, "rows": rows}

    def only(a: str, b: str) -> int:
        return int(np.sum(right[a] & ~right[b]))

    return Listing(
        list(row_of),
        {name: listed(*each) for name, each in errors.items()},
        [
            listed(*each) | {"systems": [a, b], "right": [only(a, b), only(b, a)]}
            for (a, b), each in pairs.items()
        ],
    )


def _ranked(chosen: np.ndarray, confidence: np.ndarray) -> tuple[int, list[int]]:
    """How many items are chosen, and the most confident of them."""
    items = np.flatnonzero(chosen)
    order = np.argsort(-confidence[items], kind="stable")
    return len(items), items[order[:MOST_ERRORS]].tolist()


def _in_turn(rankings: Iterable[tuple[int, list[int]]], most: int) -> set[int]:
    """The first of each ranking, then the second of each, and so on."""
    turns = chain.from_iterable(zip_longest(*(ranked for _, ranked in rankings)))
    return set(islice(dict.fromkeys(item for item in turns if item is not None), most))
