"""Accuracy by fold, speaker, syllable, neighbouring tone, or any further column of the items."""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dbnivec.evaluation.items import CONTEXT, PLACE
from dbnivec.evaluation.predictions import Columns
from dbnivec.evaluation.results import Answers, indices
from dbnivec.evaluation.scores import MEASURES

MOST_GROUPS = 500  # the largest are kept
MANY_VALUES = 30  # beyond this, numbers are binned, and values that hardly repeat are no groups
BINS = 5
EMPTY = "(none)"


def by_group(answers: Answers, items: Columns) -> dict[str, dict[str, Any]]:
    """By column and value: how many were `scored`, and `wa` and `ua` by system."""
    found = {}
    for column, values in _columns(items):
        names = sorted(set(values), key=_natural)
        numbered = indices(values, names)
        if len(names) > MANY_VALUES and column not in ("fold", "speaker"):
            names, numbered = _binned(names, numbered)
        if column == "fold" or len(names) <= max(MANY_VALUES, len(values) / 2):
            found[column] = _figures(answers, names, numbered)
    return found


def _columns(items: Columns) -> Iterator[tuple[str, Sequence[str]]]:
    yield from ((n, values) for n, values in items.items() if n not in ("id", "reference", *PLACE))
    if items.keys() >= set(CONTEXT):
        before, own, after = items["previous tone"], items["reference"], items["next tone"]
        yield "previous tone and tone", list(map(_pair, before, own))
        yield "tone and next tone", list(map(_pair, own, after))


def _pair(first: str, second: str) -> str:
    return sys.intern(f"{first or 'start'}, {second or 'end'}")


def _natural(name: str) -> list[Any]:
    """fold2 comes before fold10."""
    parts = re.split(r"(\d+)", name)
    return [[(len(part), part) if i % 2 else part for i, part in enumerate(parts)], name]


def _binned(names: list[str], numbered: np.ndarray) -> tuple[list[str], np.ndarray]:
    """Numbers, such as ages, in ranges of about equal size. Anything else stays as it is."""
    try:
        numbers = np.array([name.replace(",", ".") or "nan" for name in names], float)[numbered]
    except ValueError:
        return names, numbered
    edges = np.nanquantile(numbers, np.arange(1, BINS) / BINS, method="lower")
    bins = np.where(np.isnan(numbers), BINS, np.searchsorted(edges, numbers))
    used, numbered = np.unique(bins, return_inverse=True)
    ranges = (numbers[bins == each] for each in used if each < BINS)
    labels = [f"{each.min():.12g} to {each.max():.12g}" for each in ranges]
    return [*labels, ""][: len(used)], numbered


def _figures(answers: Answers, names: Sequence[str], numbered: np.ndarray) -> dict[str, Any]:
    sizes = np.bincount(numbered)
    kept = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    counts = {system: answers.confusions(system, numbered).sum(0) for system in answers.systems}
    return {
        names[group] or EMPTY: {"scored": int(sizes[group])}
        | {
            name: {system: float(measure(each[group])) for system, each in counts.items()}
            for name, measure in MEASURES.items()
        }
        for group in kept
    }
