"""Pinyin: the syllable inventory, its initials and finals, and reading it as people write it."""

import re
import unicodedata
from dataclasses import dataclass, field, replace
from functools import cache

from dbnivec.errors import InputError

NEUTRAL, TONE_COUNT = 0, 5

# The 19 articulatory categories. v is ü; ii and iii are the vowels of si and shi.
INITIAL_CATEGORIES = ("m n l r y w", "b p d t g k", "z c zh ch j q", "f s sh x h")
FINAL_CATEGORIES = (
    "a ia ua", "e ie ve", "o uo", "i ii iii", "u", "v", "er", "ai uai", "ei uei", "ao iao",
    "ou iou", "an ian uan van", "in en uen vn", "ang iang uang", "eng ong ing iong",
)  # fmt: skip
INITIALS = tuple(" ".join(INITIAL_CATEGORIES).split())
FINALS = tuple(" ".join(FINAL_CATEGORIES).split())

_SPELLINGS = {  # what may follow each group of initials, in pinyin's own spelling
    ("",): "a o e er ai ei ao ou an en ang eng",
    ("b", "p", "m"): "a o e ai ei ao ou an en ang eng i ie iao iu ian in iang ing u",
    ("f",): "a o ei ou an en ang eng iao u",
    ("d", "t"): "a e ai ei ao ou an en ang eng ong i ia ie iao iu ian ing u uo ui uan un",
    ("n", "l"): "a o e ai ei ao ou an en ang eng ong i ia ie iao iu ian in iang ing"
    " u uo uan un v ve",
    ("g", "k", "h"): "a e ai ei ao ou an en ang eng ong u ua uo uai ui uan un uang",
    ("j", "q", "x"): "i ia ie iao iu ian in iang ing iong u ue uan un",
    ("zh", "ch", "sh", "r"): "a e i ai ei ao ou an en ang eng ong u ua uo uai ui uan un uang",
    ("z", "c", "s"): "a e i ai ei ao ou an en ang eng ong u uo ui uan un",
    ("y",): "a o e i ao ou an in ang ing ong u ue uan un",
    ("w",): "a o u ai ei an en ang eng",
}
_TONE_MARKS = {"\u0304": 1, "\u0301": 2, "\u030c": 3, "\u0306": 3, "\u0300": 4}
_HUMS = {"n": "en", "ng": "en", "m": "en", "hm": "heng", "hng": "heng"}  # as the nearest syllable
_LONGEST = len("zhuangr")
_MAX_WORD = 200  # letters without a space


@dataclass(frozen=True, slots=True)
class Syllable:
    """`base` is toneless pinyin, with v for the ü of lü and nü. `tone` is None if not known.

    `character` is the one that the text has for it, if any; for a number, the one that is said.
    `other_tone` is as right as `tone`, where sandhi is optional.
    """

    base: str
    initial: str
    final: str
    erhua: bool
    tone: int | None
    character: str | None = field(default=None, compare=False)
    other_tone: int | None = field(default=None, compare=False)

    def expected_tone(self, heard: int | None) -> int | None:
        """Of two that are right, the one that was heard."""
        return heard if heard is not None and heard == self.other_tone else self.tone

    def __str__(self) -> str:
        digit = "" if self.tone is None else self.tone or 5
        return f"{self.base}{'r' * self.erhua}{digit}"


def _final(initial: str, spelling: str) -> str:
    """The final as it sounds, which undoes pinyin's abbreviations."""
    if initial in ("j", "q", "x", "y") and spelling[0] == "u":
        return "v" + spelling[1:]
    if initial == "y" and spelling[0] != "i" and spelling != "o":
        return "i" + spelling
    if initial == "w" and spelling not in ("u", "eng"):
        return "u" + spelling
    if spelling == "i" and initial in ("z", "c", "s"):
        return "ii"
    if spelling == "i" and initial in ("zh", "ch", "sh", "r"):
        return "iii"
    return {"iu": "iou", "ui": "uei", "un": "uen"}.get(spelling, spelling)


@cache
def inventory() -> dict[str, Syllable]:
    """Every toneless syllable, under each of its usual spellings."""
    table = {
        initial + rest: Syllable(initial + rest, initial, _final(initial, rest), False, None)
        for initials, spellings in _SPELLINGS.items()
        for initial in initials
        for rest in spellings.split()
    }
    table |= {base.replace("u", "v"): s for base, s in table.items() if s.final[0] == "v"}
    return table | {"lue": table["lve"], "nue": table["nve"]}


def read_pinyin(text: str) -> list[Syllable]:
    """Syllables with their tones as written. If none has a tone, the text is toneless."""
    letters = unicodedata.normalize("NFD", text.lower())
    letters = letters.replace("u\u0308", "v").replace("u:", "v").replace("ɑ", "a")
    found: list[Syllable] = []
    for word in re.findall(r"(?:[^\W_]|[\u0300-\u036f])+", letters):
        for spelling, digit in re.findall(r"(\D+|\d)(\d*)", word):
            if spelling == "r" and digit in ("", "0", "5") and found:  # zhe4r, zhe4 r5
                found[-1] = replace(found[-1], erhua=True)
            elif run := _read_run(spelling, digit):
                found += run
            else:
                shown = unicodedata.normalize("NFC", word)[:30]
                raise InputError(f"{shown!r} is not pinyin; write as in ni3 hao3, or in characters")
    if all(each.tone is None for each in found):
        return found
    return [replace(each, tone=each.tone or NEUTRAL) for each in found]


@cache
def read_syllable(pinyin: str) -> Syllable:
    return read_pinyin(pinyin)[0]


def _read_run(spelling: str, digit: str) -> list[Syllable]:
    """The syllables of unbroken letters, which a digit may end; none if they are not pinyin."""
    letters, marks = "", {}
    for char in spelling:
        if char in _TONE_MARKS:
            marks[len(letters) - 1] = _TONE_MARKS[char]
        else:
            letters += char
    if digit not in ("", *"012345") or len(letters) > _MAX_WORD:
        return []
    if digit:
        marks[len(letters) - 1] = int(digit) % 5
    if letters in _HUMS:
        return [replace(inventory()[_HUMS[letters]], tone=next(iter(marks.values()), None))]
    run = []
    for syllable, span in _split(letters, sorted(marks)):
        tone = next((marks[at] for at in span if at in marks), None)
        run.append(replace(syllable, tone=tone))
    return run


def _split(letters: str, marked: list[int]) -> list[tuple[Syllable, range]]:
    """Syllables with at most one tone mark each, and the letters that they span.

    Of several splits, the one with the fewest syllables that begin with a vowel wins, as pinyin's
    apostrophe rule has it (fangan is fan-gan), and then the one with the longest first syllable.
    """
    splits: dict[int, list[tuple[Syllable, range]]] = {len(letters): []}
    for start in reversed(range(len(letters))):
        spans = [range(start, end) for end in range(start + _LONGEST, start, -1) if end in splits]
        options = [
            [(syllable, span), *splits[span.stop]]
            for span in spans
            if (syllable := _syllable(letters[start : span.stop]))
            and sum(at in span for at in marked) <= 1
        ]
        if options:
            splits[start] = min(options, key=lambda run: sum(not s.initial for s, _ in run))
    return splits.get(0, [])


def _syllable(letters: str) -> Syllable | None:
    if letters not in inventory() and (plain := inventory().get(letters.removesuffix("r"))):
        return replace(plain, erhua=True)
    return inventory().get(letters)
