"""From the labels that users write to classes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from dbnivec.corpus.spellings import folded, is_missing
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance

# Whole numbers are a scale, not classes, if there are this many and they seldom repeat.
MANY_VALUES, FEW_EXAMPLES = 12, 3


def with_classes(utterances: Sequence[Utterance]) -> list[Utterance]:
    """With one spelling of each class, and None for a mark of no value such as `NA`."""
    written = Counter(each.label for each in utterances if each.label is not None)
    classes: dict[str | None, str] = {}
    commonest: dict[str, str] = {}
    for label, _ in written.most_common():
        if (number := _number(label)) is not None:
            classes[label] = f"{number.normalize() + 0:f}"
        elif not _is_no_class(label) or (label == "-" and "+" in written):
            classes[label] = commonest.setdefault(folded(label), label)
    return [replace(each, label=classes.get(each.label)) for each in utterances]


def check_classes(utterances: Sequence[Utterance], place: object) -> None:
    """Refuse ratings, which would make a class of each value."""
    examples = {str(each.label): each.id for each in utterances}
    numbers = {label: n for label in examples if (n := _number(label)) is not None}
    sparse = len(numbers) >= max(MANY_VALUES, len(utterances) / FEW_EXAMPLES)
    if ratings := [label for label, n in numbers.items() if sparse or n != int(n)]:
        raise InputError(
            f"{place}: {examples[ratings[0]]} has the label {ratings[0]}, and such numbers are "
            "ratings, not classes; group them into named classes, such as low and high"
        )


def _number(label: str) -> Decimal | None:
    text = folded(label).replace(",", ".").replace("−", "-")
    return Decimal(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]\d\d?)?", text) else None


def _is_no_class(label: str) -> bool:
    return is_missing(label) or folded(label) in ("na", "nan")
