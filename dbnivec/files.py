"""Reading users' text, and writing files that appear whole or not at all."""

import csv
import io
import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError

# The first and last codes of the characters that nearly all text in an encoding is made of.
_PUNCTUATION_AND_PINYIN = [(0xA1A1, 0xA1C0), (0xA3A1, 0xA3FE), (0xA8A1, 0xA8BA)]
EVERYDAY = {
    "gb2312": [*_PUNCTUATION_AND_PINYIN, (0xB0A1, 0xD7F9)],
    "cp950": [(0xA140, 0xA17E), (0xA440, 0xC67E)],
    "euc_kr": [(0xB0A1, 0xC8FE)],
}
# What is detected, and whose everyday characters it may hold. Korean is here to be told from GBK.
EAST_ASIAN = {"gb18030": ["gb2312", "cp950"], "cp950": ["cp950"], "cp949": ["euc_kr"]}
# In Western text, accented letters and signs stand among plain ones.
_WESTERN = re.compile(r"(?<![^\0-\x7f])([À-ÏÑ-ÜßŒà-ïñ-üœ]{1,2}|[\xa0£§©«®°±´µ»×¡¿–—‘’“”„•…€™])")
# Read as Chinese, an accent swallows the next letter, and leaves a lone character in the word.
_SWALLOWED = r"(?<![^\0-\x7f])[一-힣][a-z]|[A-Za-z][一-힣](?!\S)"  # slow to compile

_FORMULA = re.compile(r"^(?=[=@]|[+-](?![\d.]*$))")


def read_text(path: Path, encoding: str | None = None) -> str:
    """The text of a file that a user saved, without a byte-order mark."""
    data = path.read_bytes()
    text = _decoded(data, encoding or json.detect_encoding(data))  # that knows each form of UTF
    if text is None and not encoding:
        text = _legacy_text(data)
    if text is None:
        cause = f"not {encoding} text" if encoding else "cannot tell how its text is encoded"
        raise InputError(
            f"{path}: {cause}; save it as UTF-8, or give --encoding, such as gbk, big5 or cp1252"
        )
    return text.removeprefix("\ufeff")


def _decoded(data: bytes, encoding: str) -> str | None:
    try:
        return data.decode(encoding)
    except (UnicodeError, LookupError):
        return None


def _legacy_text(data: bytes) -> str | None:
    """The one reading that looks like text, if there is just one.

    Detection libraries need more than a list's few class names, and guess where they should not.
    """
    readings = {name: text for name in [*EAST_ASIAN, "cp1252"] if (text := _decoded(data, name))}
    likely = {name: text for name, text in readings.items() if _looks_like_text(text, name)}
    if _is_plain_gb2312(readings.get("gb18030", "")):
        likely.pop("cp950", None)
    if len(likely) == 1:
        return likely.popitem()[1]
    if _has_chinese_words(chinese := readings.get("gb18030", "")):
        return chinese
    return None


def _looks_like_text(text: str, encoding: str) -> bool:
    found = set(re.findall(r"[A-Za-z\x80-\U0010ffff]+", text))
    words = " ".join(word for word in found if not word.isascii())
    foreign = re.findall(r"[^\0-\x7f\ufeff]", words)
    if encoding == "cp1252":
        usual = len("".join(_WESTERN.findall(words)))
        accented, plain = sum(map(str.isalpha, foreign)), len(re.findall("[A-Za-z]", words))
        return 0.9 * len(foreign) <= usual and accented <= plain
    everyday = set().union(*map(_everyday_characters, EAST_ASIAN[encoding]))
    usual = sum(each in everyday for each in foreign) - len(re.findall(_SWALLOWED, words))
    # Half of GBK's characters read as Hangul, and the rest as Hanja, which Korean seldom has.
    return (0.95 if encoding == "cp949" else 0.75) * len(foreign) <= usual


def _is_plain_gb2312(text: str) -> bool:
    """Two in five of Big5's characters read as GB2312's everyday ones, but seldom all eight."""
    foreign = set(re.findall(r"[^\0-\x7f]", text))
    return len(foreign & _everyday_characters("gb2312")) >= max(8, 0.95 * len(foreign))


@cache
def _everyday_characters(encoding: str) -> set[str | None]:
    codes = (code for first, last in EVERYDAY[encoding] for code in range(first, last + 1))
    return {_decoded(code.to_bytes(2), encoding) for code in codes}


def _has_chinese_words(text: str) -> bool:
    """Whether at least half of its characters stand in words of the dictionary."""
    import rjieba

    words = [
        word for run in set(re.findall(r"[^\0-\x7f]+", text)) for word in rjieba.cut(run, False)
    ]
    return bool(words) and 2 * sum(len(word) == 1 for word in words) <= len("".join(words))


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a temporary path beside `path`, and rename it to `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    """Write UTF-8 text atomically."""
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="\n")


def write_json(path: Path, value: Any) -> None:
    """Write JSON atomically; paths become strings."""
    write_text(path, json.dumps(value, ensure_ascii=False, indent=1, default=str) + "\n")


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path}: not valid JSON ({error}); restore or remake it") from None


def format_tsv(rows: Iterable[Iterable[object]], delimiter: str = "\t") -> str:
    """Lines of TSV or CSV in which a spreadsheet will take no cell for a formula."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator="\n")
    writer.writerows([_FORMULA.sub("'", str(cell)) for cell in row] for row in rows)
    return text.getvalue()
