from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import tone_labels
from dbnivec import files
from dbnivec.errors import InputError
from dbnivec.tone.text import FINALS, INITIALS, syllables
from dbnivec.tone.text.numerals import spell_numbers
from dbnivec.tone.text.pinyin import FINAL_CATEGORIES, INITIAL_CATEGORIES, inventory

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)


def read(text, spoken=True):
    return " ".join(map(str, syllables(text, spoken)))


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("你好", "ni2 hao3"),
        ("两手", "liang2 shou3"),
        ("你追我赶", "ni3 zhui1 wo2 gan3"),
        ("展览馆", "zhan2 lan2 guan3"),
        ("纸老虎", "zhi3 lao2 hu3"),
        ("好，你走", "hao3 ni2 zou3"),
        ("你 好", "ni2 hao3"),
        ("一块", "yi2 kuai4"),
        ("一天", "yi4 tian1"),
        ("一百", "yi4 bai3"),
        ("第一", "di4 yi1"),
        ("第一次", "di4 yi1 ci4"),
        ("统一了", "tong3 yi1 le5"),
        ("一九一一年", "yi1 jiu3 yi1 yi1 nian2"),
        ("不对", "bu2 dui4"),
        ("不好", "bu4 hao3"),
        ("朋友的桌子", "peng2 you5 de5 zhuo1 zi5"),
        ("男子", "nan2 zi3"),
        ("慢慢地走", "man4 man4 de5 zou3"),
        ("因为银行", "yin1 wei4 yin2 hang2"),
        ("这儿", "zher4"),
        ("儿子", "er2 zi5"),
        ("女儿", "nv3 er2"),
        ("臺灣", "tai2 wan1"),
        ("有２个", "you2 liang3 ge4"),
    ],
)
def test_spoken_tones(text, spoken):
    assert read(text) == spoken


def test_dictionary_tones_have_no_sandhi():
    assert read("你好，一块，不对", spoken=False) == "ni3 hao3 yi1 kuai4 bu4 dui4"


@pytest.mark.parametrize(
    ("spellings", "expected"),
    [
        (["lv4", "lü4", "lǜ", "lu:4", "LV4", "lu\u0308\u0300", "ｌｖ４"], "lv4"),
        (["lve4", "lüe4", "lue4", "lüè"], "lve4"),
        (["ma1 ma5", "ma1 ma0", "ma1 ma", "māma", "ma1ma"], "ma1 ma5"),
        (["zher4", "zhe4r", "zhèr", "zhe4 r5", "这儿 zher4", "这 zhe4 儿 r5"], "zher4"),
        (["ni3 hao3", "Nǐhǎo!", "你 ni3 好 hao3", "你好 ni3 hao3"], "ni3 hao3"),
        (["ni hao", "nihao"], "ni hao"),
        (["xi1an1", "Xī'ān", "xīān"], "xi1 an1"),
        (["nǚ'ér", "nǚér", "nv3er2"], "nv3 er2"),
        (["fǎngǎn"], "fan3 gan3"),
        (["fāng'àn"], "fang1 an4"),
    ],
)
def test_pinyin_is_read_as_written_in_any_spelling(spellings, expected):
    assert {read(each) for each in spellings} == {expected}


def test_neutral_is_zero_and_toneless_is_none():
    assert [each.tone for each in syllables("ma1 ma")] == [1, 0]
    assert [each.tone for each in syllables("ma ma")] == [None, None]


@pytest.mark.parametrize(
    ("digits", "characters"),
    [
        ("0", "零"),
        ("15", "十五"),
        ("110", "一百一十"),
        ("1005", "一千零五"),
        ("20,000", "两万"),
        ("100010", "十万零一十"),
        ("2019年", "二零一九年"),
        ("2个", "两个"),
        ("第2个", "第二个"),
        ("2月", "二月"),
        ("3.14", "三点一四"),
        ("50%", "百分之五十"),
        ("007", "零零七"),
    ],
)
def test_numbers_are_read_out(digits, characters):
    assert spell_numbers(digits) == characters


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("我用iPhone", "letters 'iPhone'"),
        ("A4纸", "letters 'A4'"),
        ("μ子", "letters 'μ'"),
        ("hello", "'hello' is not pinyin"),
        ("ma7", "'ma7' is not pinyin"),
        ("你好吗 ni3 hao3", "3 characters but 2 pinyin"),
        ("你 ni3 hao3", "1 characters but 2 pinyin"),
        ("3:15到", "several ways"),
        ("一+一", r"'\+'"),
        ("。", "no syllable"),
        ("a" * 5000, "not pinyin"),
    ],
)
def test_what_cannot_be_read_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        syllables(text)


def test_units_are_pypinyins_strict_finals_and_fill_the_19_categories():
    from pypinyin.contrib.tone_convert import to_finals

    ours = {"ii": "i", "iii": "i"}
    for syllable in inventory().values():
        expected = to_finals(syllable.base).replace("ueng", "eng")
        assert ours.get(syllable.final, syllable.final) == expected, syllable
    assert {each.final for each in inventory().values()} == set(FINALS)
    assert {each.initial for each in inventory().values()} == {"", *INITIALS}
    assert len(INITIAL_CATEGORIES + FINAL_CATEGORIES) == 19


def test_every_common_character_has_a_reading():
    rows = [bytes([row, cell]) for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF)]
    characters = [char for code in rows if len(char := code.decode("gb2312", "ignore")) == 1]
    assert len(syllables("，".join(characters))) == len(characters) == 6763


@quick
@given(st.lists(st.tuples(st.sampled_from(sorted(inventory())), st.integers(0, 5)), min_size=1))
def test_units_do_not_depend_on_tone_digits(written):
    toned = syllables(" ".join(f"{base}{digit}" for base, digit in written))
    assert [each.tone for each in toned] == [digit % 5 for _, digit in written]
    toneless = syllables(" ".join(base for base, _ in written))
    assert [replace(each, tone=None) for each in toned] == toneless


@quick
@given(st.text("你好一不儿子这〇二嗯 ，.%:'019aeinrgǎü\u0301²٣", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        found = syllables(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert found and all(each.final in FINALS for each in found)


def test_agreement_with_aishell3(corpora):
    lines = files.read_text(corpora / "aishell3/train/content.txt").splitlines()
    count, disputed, unpaired = tone_labels.compare(lines, spoken=True)
    assert disputed.total() / count < 0.07 and unpaired < 5
