"""Arabic numerals written out in characters, as a reader would say them."""

import re

from dbnivec.errors import InputError
from dbnivec.tone.text.lexicon import simplified

_DIGITS = "零一二三四五六七八九"
_UNITS = ((10**8, "亿"), (10**4, "万"), (1000, "千"), (100, "百"), (10, "十"))
_LONGEST_CARDINAL, _LONGEST_QUANTITY = 9, 16  # digits, without and with a unit after them
_CONTEXT = 12  # characters on each side of a number that may settle its reading

_NUMBER = re.compile(r"([0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.([0-9]+))?(%?)")
_GROUPED_TELEPHONE = re.compile(
    r"(?<![0-9])(1[3-9][0-9]([- ])[0-9]{4}\2[0-9]{4}|[48]00([- ])[0-9]{3,4}\3[0-9]{3,4}"
    r"|\(?0[0-9]{2,3}[-) ] ?[0-9]{3,4}[- ]?[0-9]{4})(?![0-9])"
)
# After other characters a dash may be a range (5度-10度) or part of a name (歼-20).
_MINUS = re.compile(
    r"(?<![\w%—–-])(?<![0-9] )[-–](?=[0-9])"
    r"|(?<=[是为到至于温有约得了在达近成从和与加减乘以低高长率下])[-–](?=[0-9])"
    r"|(?<![0-9])(?<![0-9].)[-–](?=[0-9.]+(?:度|摄氏|%))|(?<![0-9])−(?=[0-9])"
)
_UNCLEAR = re.compile(r"[0-9] ?(?:[-–—~:/]|\.[0-9]+\.) ?[0-9]|[\w%][-–][0-9]|#[0-9]")

# These are matched against the number's surroundings, with _ in its place.
_QUANTITY = re.compile(
    "_(?:[多余个位名人次元块万亿米克吨斤分秒天年岁台部件条张份家户折下遍字页]"
    "|公[里斤]|小时|美元|平方)"
)
_CODE = re.compile(
    "(?:电话|手机|热线|客服|火警|报警|传真|分机|号码"
    "|[尾编学卡账帐工区证单牌班间机]号|[密证编]码|邮编|致电|[拨打]通?|呼叫)"
    "[是为了过:, ]*_|_是?(?:报警|急救|火警|热线|电话|客服|号?房间?|室|路|次列?车|航班)"
)
_YEAR = re.compile("_(?:年|[至到和、][0-9]{4}年|[届级版款]|赛季|财年|学年)")
_DURATION = re.compile("_年(?:的?历史|之久|的?时间)|(?:长达|历时|持续了?|距今约?|已有|将近)_")
_ORDINAL_TWO = re.compile(
    "(?:[第初负]|星期|礼拜|(?<![每一上下这本])周|分之|(?<![代发])表|(?<!地)图|[0-9]比)_"
    "|月_日|[在住到于]_层|_(?:年级|季度|单元|分之|次方|日(?!游))"
    "|_(?:$|(?!、[0-9]\\w)\\W|[月号楼班级等路线期两的是和与或比加减乘除为就也了吧吗呢])"
)


def spell_numbers(text: str) -> str:
    """`text` with its numbers in characters. Times, scores and ranges have no one reading."""
    text = _GROUPED_TELEPHONE.sub(lambda found: _code(re.sub("[^0-9]", "", found[0])), text)
    text = re.sub(r"(?<=[^\W0-9])\s+(?=[-0-9])|(?<=[0-9])\s+(?=[^\W0-9])", "", text)
    for minus in _MINUS.finditer(simplified(text)):
        text = f"{text[: minus.start()]}负{text[minus.end() :]}"
    if unclear := _UNCLEAR.search(text):
        raise InputError(f"{unclear[0]!r} can be read in several ways; write it in characters")
    return _NUMBER.sub(_spell, text)


def _spell(number: re.Match[str]) -> str:
    whole, decimals, percent = number[1].replace(",", ""), number[2], number[3]
    text, (start, end) = number.string, number.span()
    around = simplified(f"{text[max(start - _CONTEXT, 0) : start]}_{text[end : end + _CONTEXT]}")
    if number[0] == whole:
        return _integer(whole, around)
    spoken = _amount(whole) + ("点" + _digit_by_digit(decimals) if decimals else "")
    return "百分之" + spoken if percent else spoken


def _integer(digits: str, around: str) -> str:
    if _is_year(digits, around):
        return _digit_by_digit(digits)
    if _is_code(digits, around):
        return _code(digits)
    if digits[0] == "0" and not re.search("_[月日号点]", around):
        return _digit_by_digit(digits)
    return "两" if digits == "2" and not _ORDINAL_TWO.search(around) else _amount(digits)


def _is_year(digits: str, around: str) -> bool:
    if len(digits) == 2:  # 98年3月, and the generation 90后
        return bool(re.search("_年[0-9]+月", around)) or (digits.endswith("0") and "_后" in around)
    if len(digits) == 3:
        return bool(re.search("公元前?_年|_年[0-9]+月", around))
    is_span = _DURATION.search(around) or (
        digits.endswith("000") and re.search("_年[前来了]", around)
    )
    return len(digits) == 4 and digits < "2200" and bool(_YEAR.search(around)) and not is_span


def _is_code(digits: str, around: str) -> bool:
    """Telephone, room and bus numbers and the like."""
    if len(digits) < 3 or (_QUANTITY.search(around) and not re.search("_次列?车", around)):
        return False
    return digits[0] == "0" or len(digits) > _LONGEST_CARDINAL or bool(_CODE.search(around))


def _code(digits: str) -> str:
    return _digit_by_digit(digits).replace("一", "幺")


def _digit_by_digit(digits: str) -> str:
    return "".join(_DIGITS[int(digit)] for digit in digits)


def _amount(digits: str) -> str:
    if len(digits) > _LONGEST_QUANTITY:
        return _digit_by_digit(digits)
    spoken = re.sub("(?<![十零])二(?=[千万亿])", "两", _cardinal(int(digits)))
    return re.sub("^一十", "十", spoken)


def _cardinal(value: int) -> str:
    for size, unit in _UNITS:
        if value >= size:
            count, rest = divmod(value, size)
            gap = "零" if rest < size // 10 else ""
            return _cardinal(count) + unit + (gap + _cardinal(rest) if rest else "")
    return _DIGITS[value]
