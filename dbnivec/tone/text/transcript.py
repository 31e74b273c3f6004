"""A transcript, in characters or pinyin, as syllables with their tones."""

import re
import unicodedata
from dataclasses import replace

from dbnivec.errors import InputError
from dbnivec.tone.text.lexicon import read_words
from dbnivec.tone.text.numerals import spell_numbers
from dbnivec.tone.text.pinyin import Syllable, read_pinyin
from dbnivec.tone.text.sandhi import spoken_tones

_CHARACTERS = re.compile("[〇\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]+")
_UNSPOKEN_MARKS = re.compile("[\\s\u200b-\u200f\ufeff“”‘’\"'《》〈〉「」『』]")  # no pause either


def syllables(text: str, spoken: bool = True) -> list[Syllable]:
    """Characters get their spoken tones, or their dictionary tones; pinyin stays as written.

    A text may hold both, as AISHELL-3's do. Then the pinyin wins.
    """
    text = unicodedata.normalize("NFKC", text)
    _refuse_symbols(text)
    has_letters = any(char.isalpha() for char in _CHARACTERS.sub("", text))
    if has_letters and _CHARACTERS.search(text):
        found = _read_annotated(text)
    elif has_letters:
        found = read_pinyin(text)
    else:
        found = _read_characters(text, spoken)
    if not found:
        raise InputError("the text holds no syllable; give characters or pinyin")
    return found


def _refuse_symbols(text: str) -> None:
    """Signs such as + and $ are spoken, but the text does not say how."""
    for sign in re.findall(r"[^\w\s~|`─-╿]", re.sub("(?<=[0-9])%", "", text)):
        if sign in "%‰&@" or unicodedata.category(sign).startswith("S"):
            raise InputError(f"cannot tell how {sign!r} was read; write it in characters")


def _read_characters(text: str, spoken: bool) -> list[Syllable]:
    text = _UNSPOKEN_MARKS.sub("", spell_numbers(re.sub(r"(?<=[0-9]) (?![0-9])", "", text)))
    found = []
    for clause in _CHARACTERS.findall(text):
        words = read_words(clause)
        cited = [syllable for word in words for syllable in word.syllables]
        tones = spoken_tones(words) if spoken else [syllable.tone for syllable in cited]
        found += [replace(each, tone=tone) for each, tone in zip(cited, tones, strict=True)]
    return found


def _read_annotated(text: str) -> list[Syllable]:
    """Characters with the pinyin of every one of them; any other letters are foreign words."""
    characters, letters = "".join(_CHARACTERS.findall(text)), _CHARACTERS.sub(" ", text)
    try:
        found = [] if letters.isupper() else read_pinyin(letters)
    except InputError:
        found = []
    if not found or found[0].tone is None:
        shown = re.findall(r"[^\W\d_]\w*", letters)[0][:30]
        raise InputError(f"cannot tell how the letters {shown!r} were read; write characters")
    if not len(found) <= len(characters) <= len(found) + sum(each.erhua for each in found):
        counts = f"{len(characters)} characters but {len(found)} pinyin syllables"
        raise InputError(f"{counts}; give pinyin for every character, or for none")
    return found
