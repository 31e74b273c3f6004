"""From a clause's characters to its words, in their dictionary tones."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING

from dbnivec.errors import InputError
from dbnivec.tone.text.context import Context
from dbnivec.tone.text.dictionary import look_up, usual_reading
from dbnivec.tone.text.pinyin import Syllable, read_syllable
from dbnivec.tone.text.polyphones import reading_in

if TYPE_CHECKING:
    from opencc import OpenCC

CHARACTERS = re.compile("[〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]+")
_VARIANTS = str.maketrans("妳牠祂", "你它他")  # which OpenCC keeps

Tagged = list[tuple[str, str]]  # words with their parts of speech


@dataclass(frozen=True)
class Word:
    """A word with one simplified character of `text` a syllable: the 儿 of erhua is left out."""

    text: str
    tag: str
    syllables: tuple[Syllable, ...]


def read_words(clause: str) -> list[Word]:
    """The words of unbroken characters, simplified or traditional."""
    tagged = _tagged(simplified(clause))
    characters = "".join(text for text, _ in tagged)
    context, found = Context(tagged), {}
    for at, listed in enumerate(_listed(tagged)):
        reading = listed or reading_in(context, at, characters[at]) or usual_reading(characters[at])
        if not reading:
            raise InputError(f"no reading is known for {clause[at]!r}; give the text in pinyin")
        if reading != "r5":
            found[at] = replace(read_syllable(reading), character=clause[at])
        elif at - 1 in found:
            found[at - 1] = replace(found[at - 1], erhua=True)
    return as_words(tagged, found)


def as_words(tagged: Tagged, syllables: Mapping[int, Syllable]) -> list[Word]:
    """`syllables` are keyed by their character's place in the clause."""
    words, start = [], 0
    for text, tag in tagged:
        kept = {at: each for at, each in enumerate(text, start) if at in syllables}
        words.append(Word("".join(kept.values()), tag, tuple(syllables[at] for at in kept)))
        start += len(text)
    return [word for word in words if word.text]


def simplified(text: str) -> str:
    """Character for character."""
    return CHARACTERS.sub(lambda clause: _simplified(clause[0]), text)


def _simplified(clause: str) -> str:
    text = _converter().convert(clause).translate(_VARIANTS)
    # The simplified forms of some rare characters are rarer still, and have no listed reading.
    text = "".join(
        new if usual_reading(new) else old for old, new in zip(clause, text, strict=True)
    )
    if "著" not in text and "乾" not in text:
        return text
    # OpenCC's phrases may straddle two words: 健康乾杯 holds the reign name 康乾.
    tagged = [
        (_converter().convert(w) if w[1:] and "乾" in w else w, tag) for w, tag in _tagged(text)
    ]
    text = "".join(word for word, _ in tagged)
    listed, context = _listed(tagged), Context(tagged)
    return "".join(
        "着" if each == "著" and not _is_zhu(listed[at], context, at) else each
        for at, each in enumerate(text)
    )


def _is_zhu(listed: str | None, context: Context, at: int) -> bool:
    """著 is the traditional 着, except where it means writing or standing out."""
    if context.fits(at, "[看拿带抱捧背读念写穿戴握]_(书|名(?![的于]))"):
        return False
    return listed == "zhu4" or context.fits(at, "[所合编译巨名专论原]_/  _[有者述]  (^|N/)_$")


@cache
def _converter() -> "OpenCC":
    from opencc import OpenCC

    return OpenCC("t2s")


def _tagged(text: str) -> Tagged:
    """The segmenter's guesses at unknown words would hide polyphones that stand alone."""
    import rjieba

    return rjieba.tag(text, hmm=False)


def _listed(tagged: Tagged) -> list[str | None]:
    return [reading for word, _ in tagged for reading in _listed_readings(word)]


def _listed_readings(word: str) -> Iterator[str | None]:
    """For each character, its reading in the longest dictionary word that holds it, if any does."""
    for size in range(len(word), 1, -1):
        for start in range(len(word) - size + 1):
            if readings := look_up(word[start : start + size]):
                yield from _listed_readings(word[:start])
                yield from readings
                yield from _listed_readings(word[start + size :])
                return
    yield from [None] * len(word)
