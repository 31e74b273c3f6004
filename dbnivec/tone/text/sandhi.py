"""Tone sandhi: from the dictionary tones of a clause's words to the tones that are spoken."""

from itertools import accumulate

from dbnivec.tone.text.lexicon import Word
from dbnivec.tone.text.numerals import DIGITS
from dbnivec.tone.text.pinyin import NEUTRAL

Tones = list[int | None]


def spoken_tones(words: list[Word]) -> Tones:
    """One tone for each syllable of a clause."""
    text = "".join(word.text for word in words)
    cited = [syllable.tone for word in words for syllable in word.syllables]
    ends = list(accumulate(len(word.text) for word in words))
    word_finals = {end - 1 for end, word in zip(ends, words, strict=True) if len(word.text) > 1}
    tones = cited.copy()
    for at, char in enumerate(text[:-1]):
        if char == "一" and at not in word_finals and not _names_the_number(text, at):
            tones[at] = 2 if cited[at + 1] in (4, NEUTRAL) else 4
        elif char == "不" and cited[at : at + 2] == [4, 4]:
            tones[at] = 2
    for at in _joints(words, ends):
        if tones[at - 1] == tones[at] == 3:
            tones[at - 1] = 2
    return tones


def _names_the_number(text: str, at: int) -> bool:
    """一 keeps its first tone in ordinals, dates and strings of digits."""
    before, after = text[at - 1 : at] or " ", text[at + 1]
    if after in "百千万亿" and before not in "第十":
        return False
    return before in DIGITS + "〇十第初" or after in DIGITS + "〇十月日号"


def _joints(words: list[Word], ends: list[int]) -> list[int]:
    """The places between syllables, tightest first: 展览馆 is 2-2-3, but 纸老虎 is 3-2-3."""
    inside = []
    for word, end in zip(words, ends, strict=True):
        joints = list(range(end - len(word.text) + 1, end))
        inside += joints[::-1] if _is_one_plus_two(word.text) else joints
    return inside + ends[:-1]


def _is_one_plus_two(text: str) -> bool:
    import rjieba

    if len(text) != 3:
        return False
    parts = rjieba.cut_for_search(text)
    return text[1:] in parts and text[:2] not in parts
