"""Training reads its blocks of data many times over."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def rereadable(blocks: Iterable[T]) -> Iterable[T]:
    """`blocks`, whole on every pass. A generator's are kept in memory; others still stream."""
    if isinstance(blocks, Iterator):
        return list(blocks)
    if sum(1 for _ in blocks) and not any(True for _ in blocks):  # a wrapper around a generator
        raise TypeError(f"this {type(blocks).__name__} can be read only once; pass iter() of it")
    return blocks
