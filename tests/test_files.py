import random
from itertools import combinations

import pytest

from dbnivec.errors import InputError
from dbnivec.files import atomic, read_text

WORDS = ["你好", "语音", "这儿", "两手", "说话人", "情感", "第一", "/data/a.wav", "ni3"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_short_chinese_lists_are_read_as_saved(encoding, tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        text = "".join(f"u{n} {''.join(rng.sample(WORDS, 2))}\n" for n in range(rng.randint(1, 3)))
        (tmp_path / "text").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "text") == text


def test_gbk_with_spaces_between_its_characters_is_not_taken_for_big5_or_korean(tmp_path):
    (tmp_path / "text").write_bytes(
        (text := "A1 他 的 马 不 喝 茶\nA2 爸 爸 读 历 史\n").encode("gbk")
    )
    assert read_text(tmp_path / "text") == text


SIMPLIFIED = "生气 中性 愤怒 高兴 悲伤 害怕 惊讶 厌恶 开心 难过 平静 王芳 李娜 男"
TRADITIONAL = "生氣 中性 憤怒 高興 悲傷 害怕 驚訝 厭惡 開心 難過 平靜 王芳 李娜 男"


@pytest.mark.parametrize(
    ("encoding", "words", "least_read"),
    [
        ("gbk", SIMPLIFIED, 0.9),
        ("gbk", TRADITIONAL, 0.9),
        ("gbk", "nǐ hǎo mā lǜ zhōng wén", 1),
        ("big5", TRADITIONAL, 0.9),
        ("cp1252", "Ärger fröhlich wütend colère dégoût Zoë alegría Größe übel João –", 1),
        ("utf-16-le", TRADITIONAL, 1),
        ("shift_jis", "怒り 喜び 悲しみ 平静 驚き 田中", 0),
        ("euc_kr", "분노 기쁨 슬픔 중립 놀람 혐오", 0),
        ("cp1251", "злость радость грусть страх Иван", 0),
    ],
)
def test_two_class_names_are_read_or_refused_but_never_garbled(
    encoding, words, least_read, tmp_path
):
    pairs, read, path = list(combinations(words.split(), 2)), 0, tmp_path / "list.csv"
    for first, second in pairs:
        text = f"path,label\na.wav,{first}\nb.wav,{second}\n"
        path.write_bytes(text.encode(encoding))
        assert read_text(path, encoding) == text
        try:
            assert read_text(path) == text
            read += 1
        except InputError as refusal:
            assert "--encoding" in str(refusal)
    assert read >= least_read * len(pairs)


def test_a_wrong_or_unknown_encoding_is_refused(tmp_path):
    (tmp_path / "text").write_bytes("生氣".encode("big5"))
    for encoding in ("utf-8", "big6"):
        with pytest.raises(InputError, match=f"not {encoding} text"):
            read_text(tmp_path / "text", encoding)


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "file") as partial:
        partial.write_text(f"half{1 / 0}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
