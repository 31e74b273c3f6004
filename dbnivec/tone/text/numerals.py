"""Arabic numerals written out in characters, as a reader would say them."""

import re

from dbnivec.errors import InputError

DIGITS = "零一二三四五六七八九"
_UNITS = ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"))
_COUNTED_BY_LIANG = "个位名只条张本次种件家天年岁周块元米倍辆座所场部点千万亿"
_LONGEST_CARDINAL = 9  # digits; longer runs are telephone numbers and codes
_NUMBER = re.compile(r"([0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.([0-9]+))?(%?)")


def spell_numbers(text: str) -> str:
    """`text` with its numbers in characters. Times, scores and ranges have no one reading."""
    if unclear := re.search(r"[0-9](?:[-–—~:/]|\.[0-9]+\.)[0-9]", text):
        raise InputError(f"{unclear[0]!r} can be read in several ways; write it in characters")
    return _NUMBER.sub(_spell, text)


def _spell(number: re.Match[str]) -> str:
    whole, decimals, percent = number[1].replace(",", ""), number[2], number[3]
    before = number.string[number.start() - 1 : number.start()]
    after = number.string[number.end() : number.end() + 2]
    is_year = len(number[0]) == 4 and after.startswith("年")
    if is_year or whole.startswith("0") or len(whole) > _LONGEST_CARDINAL:
        spoken = _digit_by_digit(whole)
    elif number[0] == "2" and before != "第" and after not in ("", "年级"):
        spoken = "两" if after[0] in _COUNTED_BY_LIANG else "二"
    else:
        spoken = re.sub("^一十", "十", re.sub("^二(?=[千万亿])", "两", _cardinal(int(whole))))
    if decimals:
        spoken += "点" + _digit_by_digit(decimals)
    return "百分之" + spoken if percent else spoken


def _digit_by_digit(digits: str) -> str:
    return "".join(DIGITS[int(digit)] for digit in digits)


def _cardinal(value: int) -> str:
    for size, unit in _UNITS:
        if value >= size:
            count, rest = divmod(value, size)
            gap = "零" if rest < size // 10 else ""
            return _cardinal(count) + unit + (gap + _cardinal(rest) if rest else "")
    return DIGITS[value]
