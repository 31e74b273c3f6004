"""A transcript, in characters or pinyin, as syllables with their tones."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace

from dbnivec.errors import InputError
from dbnivec.tone.text.lexicon import CHARACTERS, as_words, read_words, simplified
from dbnivec.tone.text.marks import without_marks
from dbnivec.tone.text.numerals import spell_numbers
from dbnivec.tone.text.pinyin import Syllable, read_pinyin
from dbnivec.tone.text.sandhi import with_sandhi

_UNSPOKEN_MARKS = re.compile("[\\s\u200b-\u200f\ufeff“”‘’\"'《》〈〉「」『』]")  # no pause either


def syllables(text: str, spoken: bool = True) -> list[Syllable]:
    """Characters get their spoken tones, or their dictionary tones; pinyin stays as written.

    A text may hold both, as AISHELL-3's do. Then the pinyin wins.
    """
    text = without_marks(unicodedata.normalize("NFKC", text))
    _refuse_symbols(text)
    has_letters = any(char.isalpha() for char in CHARACTERS.sub("", text))
    if has_letters and CHARACTERS.search(text):
        found = _read_annotated(text)
    elif has_letters:
        found = read_pinyin(text)
    else:
        found = _read_characters(text, spoken)
    if not found:
        raise InputError("the text holds no syllable; give characters or pinyin")
    return found


def require_tones(text: Sequence[Syllable]) -> None:
    """For a text that is to be learnt from or scored against."""
    if text[0].tone is None:
        raise InputError("the pinyin has no tones; write as in ni3 hao3, or in characters")


def spoken_pinyin(words: str, pinyin: str) -> str:
    """Pinyin in dictionary tones with sandhi added. `words` has its characters, with spaces."""
    parts = CHARACTERS.findall(simplified(words))
    placed = _placed("".join(parts), read_pinyin(pinyin))
    return " ".join(map(str, with_sandhi(as_words([(each, "x") for each in parts], placed))))


def _refuse_symbols(text: str) -> None:
    """Signs such as + and $ are spoken, but the text does not say how."""
    for sign in re.findall(r"[^\w\s~|`─-╿]", re.sub("(?<=[0-9])%|(?<![0-9])−(?=[0-9])", "", text)):
        if sign in "%‰&@" or unicodedata.category(sign).startswith("S"):
            raise InputError(f"cannot tell how {sign!r} was read; write it in characters")


def _read_characters(text: str, spoken: bool) -> list[Syllable]:
    found = []
    for clause in CHARACTERS.findall(_UNSPOKEN_MARKS.sub("", spell_numbers(text))):
        words = read_words(clause)
        found += with_sandhi(words) if spoken else [each for w in words for each in w.syllables]
    return found


def _read_annotated(text: str) -> list[Syllable]:
    """Characters with the pinyin of every one of them; any other letters are foreign words."""
    characters, letters = "".join(CHARACTERS.findall(text)), CHARACTERS.sub(" ", text)
    try:
        found = [] if letters.isupper() else read_pinyin(letters)
    except InputError:
        found = []
    if not found or found[0].tone is None:
        shown = re.findall(r"[^\W\d_]\w*", letters)[0][:30]
        raise InputError(f"cannot tell how the letters {shown!r} were read; write characters")
    return list(_placed(characters, found).values())


def _placed(characters: str, pinyin: list[Syllable]) -> dict[int, Syllable]:
    """Each syllable by the place of its character. Erhua may be written with a 儿 or without."""
    placed, at, spare = {}, 0, len(characters) - len(pinyin)
    for each in pinyin:
        placed[at] = replace(each, character=characters[at : at + 1])
        has_er = spare > 0 and each.erhua and characters[at + 1 : at + 2] in ("儿", "兒")
        at, spare = at + 1 + has_er, spare - has_er
    if spare:
        counts = f"{len(characters)} characters but {len(pinyin)} pinyin syllables"
        raise InputError(f"{counts}; give pinyin for every character, or for none")
    return placed
