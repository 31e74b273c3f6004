"""Patterns for the place of a character among a clause's words.

A pattern is a regular expression over characters, in which

    _              is the character in question
    N V A D ...    is any character of a noun, verb, adjective, adverb and so on, by the first
                   letter of the segmenter's tag: R pronoun, M numeral, Q measure word,
                   P preposition, F and S place, T time
    / and -        say that a word ends here, and that none does
    {name}         is one of the sets below

Patterns are separated by white space. `很_` fits 很长, and `_了?N` fits 长草 and 长了草.
"""

import re
from collections.abc import Iterable
from functools import cache

_SETS = {
    "number": "[零〇一二两三四五六七八九十百千万亿几半]",
    "this": "[这那哪每某各该此]",
    "person": "(?:[我你您他她它咱谁]们?|大家|自己|别人|人家)",
    "degree": "(?:[很太真挺更最较极略稍越]|非常|特别|十分|相当|这么|那么|多么|有点儿?|有些|不够)",
    "modal": "(?:[要想会能肯敢请别去来在再先]|可以|应该|正在|开始|喜欢|不用|帮[我你他她忙]?)",
    "not": "(?:[不没未]|没有)",
    "aspect": "[了着过]",
    "end": "(?:[了的吗呢吧啊呀啦嘛]*$)",
    "measure": "[个只条张把本件杯碗瓶盆壶锅勺块片根棵颗朵首遍次下些点]",
}
_ATOM = re.compile(r"\[[^]]+\]|[^\x00-\x7f]|[A-Z._/-]")


class Context:
    """Each character is held with its word's class and whether the word ends: `长a/`."""

    def __init__(self, tagged_words: Iterable[tuple[str, str]]) -> None:
        self._coded = "".join(f"{tag[0]}-".join(word) + f"{tag[0]}/" for word, tag in tagged_words)

    def fits(self, at: int, patterns: str) -> bool:
        marked = f"{self._coded[: 3 * at]}_{self._coded[3 * at + 1 :]}"
        return _compiled(patterns).search(marked) is not None


@cache
def _compiled(patterns: str) -> re.Pattern[str]:
    expanded = re.sub(r"\{([a-z]+)\}", lambda name: _SETS[name[1]], "|".join(patterns.split()))
    return re.compile(_ATOM.sub(lambda atom: _coded(atom[0]), expanded))


def _coded(atom: str) -> str:
    if atom in "/-":
        return "(?<!-)" if atom == "/" else "(?<=-)"
    return f"(?:.{atom.lower()}[/-])" if atom.isupper() else f"(?:{atom}[a-z][/-])"
