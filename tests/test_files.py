import random

import pytest

from dbnivec.files import atomic, read_text

WORDS = ["你好", "语音", "这儿", "两手", "说话人", "情感", "第一", "/data/a.wav", "ni3"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_short_chinese_lists_are_read_as_saved(encoding, tmp_path):
    rng = random.Random(0)
    for _ in range(100):
        text = "".join(f"u{n} {''.join(rng.sample(WORDS, 2))}\n" for n in range(rng.randint(1, 3)))
        (tmp_path / "text").write_bytes(text.encode(encoding))
        assert read_text(tmp_path / "text") == text


def test_a_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(ZeroDivisionError), atomic(tmp_path / "file") as partial:
        partial.write_text(f"half{1 / 0}")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
