"""The transcript in a file beside a recording, which may be as short as one character."""

import math
import re
from collections import Counter
from functools import cache
from pathlib import Path

from dbnivec.cli.streaming import warn
from dbnivec.errors import InputError
from dbnivec.files import read_text

# How many times commoner a reading's characters must be than the other's. GBK is far more used.
CLEAR_ODDS = {"gb18030": 3, "cp950": 20}

_TIMED_LINE = re.compile(r"\s*\d[\d.]*\s+\d[\d.]*\s+(\S.*)")  # as HTK and Audacity write labels
# GBK can be valid UTF-8, but then gives Cyrillic, phonetic signs and the like: 一 becomes һ.
_GBK_AS_UTF8 = re.compile(r"(?:\s*(?![àáèéìíòóùúüāēěīōūǎǐǒǔǖǘǚǜ])[\xa0-\u07ff])+\s*")


def read_transcript(path: Path, encoding: str | None = None) -> str:
    """On one line, and without the times of a label file."""
    from dbnivec.tone.text.marks import without_marks

    lines = _read_mandarin(path, encoding).strip().splitlines()
    timed = [found[1].strip() for line in lines if (found := _TIMED_LINE.fullmatch(line))]
    if len(timed) == len(lines):
        lines = [label for label in timed if without_marks(label).strip()]
    return " ".join(" ".join(lines).split())


def _read_mandarin(path: Path, encoding: str | None) -> str:
    """A word or two may fit several encodings. Knowing that they are Chinese mostly settles it."""
    try:
        text = read_text(path, encoding)
        if not encoding and _GBK_AS_UTF8.fullmatch(text):
            raise InputError(f"{path}: is too short to tell how it is encoded; save it as UTF-8")
    except InputError:
        if encoding or not (text := _likeliest(path.read_bytes())):
            raise
        if len(text.strip()) == 1:
            warn(f"{path}: is taken to say {text.strip()}; to be sure, give --encoding gbk or big5")
    return text


def _likeliest(data: bytes) -> str:
    """As GBK or as Big5; empty if neither is clearly the one."""
    readings = {name: data.decode(name, "replace") for name in CLEAR_ODDS}
    frequencies = {name: _log_frequency(text) for name, text in readings.items()}
    for name, text in readings.items():
        log_odds = frequencies[name] - min(frequencies.values())
        if log_odds > math.log(CLEAR_ODDS[name]) and "\ufffd" not in text:
            return text
    return ""


def _log_frequency(text: str) -> float:
    from dbnivec.tone.text.lexicon import simplified

    return sum(math.log1p(_word_counts()[character]) for character in simplified(text))


@cache
def _word_counts() -> Counter[str]:
    """In how many of the dictionary's words each character stands."""
    from pypinyin.constants import PHRASES_DICT

    return Counter("".join(PHRASES_DICT))
