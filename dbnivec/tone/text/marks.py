"""What transcribers write beside the speech: prosody marks, pauses and tags for noises."""

import re

from dbnivec.errors import InputError
from dbnivec.tone.text.pinyin import read_pinyin

_NOISE = (
    "[大微苦冷]?笑|哭|咳嗽?|[叹嘆吸呼喘][气氣息吸]|清嗓子?|[喷噴]嚏|鼓?掌|[噪杂雜静靜]音?|音[乐樂]"
    "|停[顿頓]|沉默|[听聽]不清楚?|(?i:laugh(s|ter|ing)?|cough|breath|sigh|noise|music|applause)"
)
_MARK = re.compile(
    rf"""
    \#[0-4](?![0-9])                                       # a prosodic boundary
    | (?<![\w'])!?(?i:silv?|silence|sp|spn|nsn|pau|noise)[0-9]?(?![\w'])   # an aligner's pause
    | [(<【〔](?:{_NOISE})[声聲]?[)>】〕]                    # these brackets also hold speech
    | <[ -;=?-~]+>
    | [\[{{](?P<tag>[ -Z^-z]+|[^\[\]{{}}]{{1,6}})[\]}}]
    """,
    re.VERBOSE,
)


def without_marks(text: str) -> str:
    """`text` with a space for each mark. Pinyin in brackets, as in 好[hao3], is no tag."""
    return _MARK.sub(lambda mark: mark[0] if _is_toned_pinyin(mark["tag"] or "") else " ", text)


def _is_toned_pinyin(text: str) -> bool:
    try:
        return any(each.tone is not None for each in read_pinyin(text))
    except InputError:
        return False
