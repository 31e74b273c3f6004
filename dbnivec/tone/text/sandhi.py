"""Tone sandhi: from the dictionary tones of a clause's words to the tones that are spoken."""

from dataclasses import replace
from itertools import accumulate

from dbnivec.tone.text.context import Context
from dbnivec.tone.text.lexicon import Word
from dbnivec.tone.text.pinyin import NEUTRAL, Syllable

# 一 keeps its first tone where it names the number: at a word's end, among digits, as an ordinal.
_YI_KEEPS_ITS_TONE = """
    [^这那哪每另某此有上下前后同又再加]-_/  [统唯单专划归合]-_  (星期|礼拜|之|其)-_  /[周高大]-_/
    [高大]_(的|新生|学生)  [第十]_  /初-_  [〇零负]_(?![百千万亿])  {number}点_(?![点起样直些定])
    [二三四五六七八九]_(?![百千万亿])(/|{number}|年)  _[〇零二三四五六七八九十]
    _一(?!-?[个只次种些位])  /一-_  {number}一_  _[队组班期层].{0,3}二  _期工程
    _点[〇零一二三四五六七八九]+(?![十分刻点起样直些定])
    _(月|号|楼|年级|年[一二三四五六七八九]班|等[奖功舱座品]|季度|单元|[审战]/|[级线]/)
    (?<![这那每上下同])_[班期]/(?!N)  [五六七八]_节  _[对比]一  _(无|数)二  /_-中/  月_日  [年级]_班
    [在住到于]_层({end}|[大的])  _路(公交|汽?车)  N_[世中]/  ^_[是则来]
    _(加|减|乘|除以|等于|比{number})  (加|减|乘以?|除以|等于|{number}比)_(等于|是|得)  从_数?到
"""


def with_sandhi(words: list[Word]) -> list[Syllable]:
    """The syllables of a clause, as they are spoken."""
    text = "".join(word.text for word in words)
    syllables = [syllable for word in words for syllable in word.syllables]
    context = Context((word.text, word.tag) for word in words)
    cited = [syllable.tone for syllable in syllables]
    tones = cited.copy()
    for at, char in enumerate(text[:-1]):
        if char == "一" and cited[at] == 1 and not context.fits(at, _YI_KEEPS_ITS_TONE):
            tones[at] = 2 if cited[at + 1] in (4, NEUTRAL) else 4
        elif char == "不" and cited[at : at + 2] == [4, 4]:
            tones[at] = 2
    ends, others = set(accumulate(len(word.text) for word in words)), {}
    for at in _joints(words):
        if tones[at - 1] == tones[at] == 3:
            tones[at - 1] = 2
            if at in ends:  # between words it depends on the phrasing
                others[at - 1] = 3
        elif cited[at - 1] == cited[at] == 3:  # and in fast speech a whole run of them rises
            others[at - 1] = 2
    return [replace(x, tone=tones[at], other_tone=others.get(at)) for at, x in enumerate(syllables)]


def _joints(words: list[Word]) -> list[int]:
    """The places between syllables, tightest first: 展览馆 is 2-2-3, but 纸老虎 is 3-2-3."""
    ends = list(accumulate(len(word.text) for word in words))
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
