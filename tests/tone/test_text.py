import re
import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import tone_labels
from dbnivec import files
from dbnivec.errors import InputError
from dbnivec.tone.text import FINALS, INITIALS, dictionary, spoken_pinyin, syllables
from dbnivec.tone.text.numerals import spell_numbers
from dbnivec.tone.text.pinyin import FINAL_CATEGORIES, INITIAL_CATEGORIES, inventory
from tests.recipes.mandarin import record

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
        ("这条路很长", "zhe4 tiao2 lu4 hen3 chang2"),
        ("他还钱了", "ta1 huan2 qian2 le5"),
        ("我得走了", "wo2 dei2 zou3 le5"),
        ("他在教中文", "ta1 zai4 jiao1 zhong1 wen2"),
        ("一年级", "yi1 nian2 ji2"),
        ("一楼", "yi1 lou2"),
        ("1.5", "yi1 dian2 wu3"),
        ("唯一一个", "wei2 yi1 yi2 ge4"),
        ("这一次", "zhe4 yi2 ci4"),
        ("一千一百一十", "yi4 qian1 yi4 bai3 yi1 shi2"),
        ("请打110", "qing2 da3 yao1 yao1 ling2"),
        ("气温是-5度", "qi4 wen1 shi4 fu4 wu3 du4"),
        ("2小时", "liang2 xiao3 shi2"),
        ("好玩儿", "hao3 wanr2"),
        ("窗户和骆驼", "chuang1 hu5 he2 luo4 tuo5"),
        ("哪里", "na2 li3"),
    ],
)
def test_spoken_tones(text, spoken):
    assert read(text) == spoken


@pytest.mark.parametrize(
    "marked",
    """
    他跑得de5很快 她得de2了感冒 这事得dei3问他 认真地de5学习 这块地di4很大 树长zhang3高了
    桥长chang2五百米 借了要还huan2 他还hai2在睡觉 我们都dou1去 定都du1南京 这样行xing2吗
    第三行hang2 为wei4人民服务 选他为wei2班长 院子里种zhong4了花 哪种zhong3好 这只zhi1狗
    这只zhi3是开始 请数shu3一下 数shu4十人 谁教jiao1你的 该教jiao4的信徒 衣服干gan1了
    好好干gan4 树倒dao3了 倒dao4茶 请重chong2来 背bei1书包 我没空kong4 吃不了liao3
    他著zhu4有三本书 显著zhu4 乾qian2隆 瞭liao4望 地方fang1政府 住的地方fang5
    """.split(),  # noqa: SIM905
)
def test_a_polyphone_is_read_from_its_context(marked):
    before, reading, after = re.split(r"([a-z]+\d)", marked)
    assert read(before + after, spoken=False).split()[len(before) - 1] == reading


@pytest.mark.parametrize(
    ("traditional", "simplified", "spoken"),
    [
        ("什麼", "什么", "shen2 me5"),
        ("音樂", "音乐", "yin1 yue4"),
        ("銀行", "银行", "yin2 hang2"),
        ("乾淨", "干净", "gan1 jing4"),
        ("健康乾杯", "健康干杯", "jian4 kang1 gan1 bei1"),
        ("睡覺", "睡觉", "shui4 jiao4"),
        ("看著我", "看着我", "kan4 zhe5 wo3"),
        ("睡著了", "睡着了", "shui4 zhao2 le5"),
        ("拿著書", "拿着书", "na2 zhe5 shu1"),
        ("顯著", "显著", "xian3 zhu4"),
        ("瞭解", "了解", "liao2 jie3"),
        ("媽媽", "妈妈", "ma1 ma5"),
        ("這兒", "这儿", "zher4"),
        ("妳得走", "你得走", "ni2 dei2 zou3"),
        ("2號", "2号", "er4 hao4"),
        ("電話119", "电话119", "dian4 hua4 yao1 yao1 jiu3"),
    ],
)
def test_traditional_reads_as_simplified(traditional, simplified, spoken):
    assert read(traditional) == read(simplified) == spoken


def test_common_voice_reads_the_same_in_traditional_characters(corpora):
    from opencc import OpenCC

    lines = files.read_text(corpora / "commonvoice_zh/dev.tsv").splitlines()[1:600]
    clauses = re.findall("[\u4e00-\u9fff]+", " ".join(line.split("\t")[2] for line in lines))
    to_taiwanese = OpenCC("s2tw").convert
    assert sum(read(each) != read(to_taiwanese(each)) for each in clauses) < 0.01 * len(clauses)


@pytest.mark.parametrize(
    "text",
    [
        *("你#1好#4", "[笑]你好", "你好（笑声）", "【咳嗽】你好", "<noise> 你 [SPK] 好 {breath}"),
        *("sil ni2 sp1 hao3 #4", "ni2 [laughter] hao3", "你[ni2]好[hao3]", "（你好）"),
    ],
)
def test_marks_and_tags_are_not_speech(text):
    assert read(text) == "ni2 hao3"


def test_each_syllable_keeps_its_character():
    assert [each.character for each in syllables("這兒有2個")] == list("這有两個")
    assert [each.character for each in syllables("这儿好 zher4 hao3")] == list("这好")
    assert syllables("hao3")[0].character is None


@pytest.mark.parametrize(
    ("words", "pinyin", "spoken"),
    [
        ("炮眼 打好 了", "pao4 yan3 da3 hao3 le5", "pao4 yan3 da2 hao3 le5"),
        ("纸 老虎", "zhi3 lao3 hu3", "zhi3 lao2 hu3"),
        ("展览 馆", "zhan3 lan3 guan3", "zhan2 lan2 guan3"),
        ("一直 一头 不对", "yi4 zhi2 yi1 tou2 bu4 dui4", "yi4 zhi2 yi4 tou2 bu2 dui4"),
        ("哪儿 有", "nar3 you3", "nar2 you3"),
    ],
)
def test_sandhi_is_added_to_pinyin_by_the_words_given(words, pinyin, spoken):
    assert spoken_pinyin(words, pinyin) == spoken


def test_thchs30_gets_sandhi_unless_dictionary_tones_are_set(tmp_path):
    lines = {
        "train/A2_0": "打好\nda3 hao3\n",
        "test/D4_0": "你 好\nni3 hao3",
        "test/D4_1": "你\nni3 a5",
    }
    for name, text in lines.items():
        wav = record(tmp_path / f"{name}.wav", "你好", 1)
        files.write_text(tmp_path / "data" / f"{wav.name}.trn", text)
    script = runpy.run_path(str(Path(__file__).parents[2] / "egs/thchs30/local/prepare_tone.py"))
    for tones, texts in (
        ("spoken", ["da2 hao3", "ni2 hao3"]),
        ("dictionary", ["da3 hao3", "ni3 hao3"]),
    ):
        exp = SimpleNamespace(options={"encoding": None}, settings=SimpleNamespace(tones=tones))
        corpus = script["list_corpus"](tmp_path, exp)
        assert [corpus.utterances[0].text, corpus.test[0].text] == texts
        assert ("D4_1" in corpus.skipped) == (tones == "spoken")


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
        (["n2", "ng2", "ń", "m2", "嗯 n2"], "en2"),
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
        ("12000", "一万两千"),
        ("5000年", "五千年"),
        ("1200年的历史", "一千二百年的历史"),
        ("98年3月", "九八年三月"),
        ("2公斤", "两公斤"),
        ("加2勺", "加两勺"),
        ("2两", "二两"),
        ("2月2日", "二月二日"),
        ("−2.5", "负二点五"),
        ("-5度到-10度", "负五度到负十度"),
        ("打了110个", "打了一百一十个"),
        ("301房间", "三零幺房间"),
        ("138 1234 5678", "幺三八幺二三四五六七八"),
        ("010-62751234", "零幺零六二七五幺二三四"),
        ("1000000000元", "十亿元"),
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
        ("5度-10度", "several ways"),
        ("歼-20", "several ways"),
        ("[笑]", "no syllable"),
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
@given(st.text("你好一不儿子这〇二嗯著乾得 ，.%:#[]-'019\0\udc80aeinrgǎü\u0301²٣", max_size=12))
def test_any_text_is_read_or_refused(text):
    try:
        found = syllables(text)
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert found and all(each.final in FINALS for each in found)


def test_every_dictionary_word_has_a_syllable_for_each_character():
    for word in list(dictionary._cedict())[::40]:
        if re.fullmatch("[\u4e00-\u9fff]+", word):
            assert sum(1 + each.erhua for each in syllables(word)) == len(word), word


def is_read_as(text, spoken):
    """`spoken` has | between the readings that a syllable may have."""
    try:
        ours = read(text).split()
    except InputError:
        return False
    allowed = [each.split("|") for each in spoken.split()]
    return len(ours) == len(allowed) and all(map(list.__contains__, allowed, ours))


def test_held_out_phrases():
    """Model-labelled, and written apart from the rules: change no rule for their sake."""
    lines = files.read_text(Path(__file__).with_name("held_out_readings.tsv")).splitlines()
    rows = [line.split("\t") for line in lines[1:]]
    right = Counter(kind for kind, text, spoken in rows if is_read_as(text, spoken))
    for kind, total in Counter(kind for kind, *_ in rows).items():
        print(f"{kind}: {right[kind]} of {total}")
    assert right.total() >= 0.9 * len(rows)


def test_agreement_with_aishell3(corpora):
    lines = files.read_text(corpora / "aishell3/train/content.txt").splitlines()
    count, disputed, unpaired = tone_labels.compare(lines, spoken=True)
    assert disputed.total() / count < 0.07 and unpaired < 5


@pytest.mark.parametrize(
    ("text", "right"),
    [
        ("老虎", ["2", "3"]),
        ("我买", ["23", "3"]),
        ("纸老虎", ["23", "2", "3"]),
        ("我，买", ["3", "3"]),
    ],
)
def test_where_sandhi_is_optional_either_tone_is_expected(text, right):
    found = [[t for t in range(5) if each.expected_tone(t) == t] for each in syllables(text)]
    assert ["".join(map(str, each)) for each in found] == right
