"""Dictionary readings of words: pypinyin's, with what it leaves to grammar or leaves out."""

from dataclasses import dataclass, replace

from dbnivec.errors import InputError
from dbnivec.tone.text.pinyin import NEUTRAL, Syllable, read_pinyin


def _pairs(table: str) -> dict[str, str]:
    return dict(entry.split(":") for entry in table.split())


# A character that is a word of its own: by its part of speech, or whatever that is.
_BY_TAG = {("地", "uv"): "de5", ("得", "ud"): "de5", ("长", "a"): "chang2"}
_ALONE = _pairs("只:zhi3 啊:a5 呀:ya5 啦:la5 嘛:ma5 哇:wa5")
# The usual reading outside pypinyin's phrases, where the one that it lists first is rarer.
_USUAL = _pairs(
    "为:wei2 勒:le4 塞:sai4 甸:dian4 耶:ye1 场:chang3 澎:peng2 什:shi2 似:si4 框:kuang4"
)
_WORDS = _pairs(
    """
    朝鲜:chao2'xian3 一场:yi1'chang3 全长:quan2'chang2 长时:chang2'shi2 切换:qie1'huan4
    处于:chu3'yu2 身处:shen1'chu3 地处:di4'chu3 少卿:shao4'qing1 单曲:dan1'qu3 反弹:fan3'tan2
    干道:gan4'dao4 所得:suo3'de2 认为:ren4'wei2 为此:wei4'ci3 为何:wei4'he2 尼泊:ni2'bo2
    """
)
_HUMS = {"n": "en", "ng": "en", "m": "en", "hm": "heng", "hng": "heng"}

_NEUTRAL_ENDED = frozenset(
    """
    东西 朋友 时候 衣服 喜欢 告诉 先生 事情 意思 明白 清楚 漂亮 便宜 舒服 休息 认识 消息
    名字 眼睛 耳朵 头发 嘴巴 尾巴 脑袋 屁股 胳膊 姑娘 丈夫 媳妇 师傅 亲戚 闺女 骆驼
    豆腐 萝卜 葡萄 玻璃 窗户 钥匙 月亮 故事 功夫 工夫 麻烦 热闹 暖和 凉快 客气 脾气 力气
    运气 福气 厉害 结实 老实 糊涂 马虎 商量 打听 打扮 收拾 招呼 咳嗽 觉得 记得 晓得 懂得
    值得 显得 舍得 免得 石头 木头 骨头 舌头 馒头 枕头 拳头 丫头 念头 里头 外头 前头 后头
    早上 晚上 什么 怎么 这么 那么 多么 为了 除了 买卖 生意 队伍 笑话
    爸爸 妈妈 哥哥 姐姐 弟弟 妹妹 爷爷 奶奶 叔叔 伯伯 舅舅 姑姑 婶婶 姥姥 婆婆 公公 太太
    娃娃 宝宝 星星 谢谢 看看 听听 说说 想想 试试 走走 问问 聊聊
    """.split()  # noqa: SIM905
)
# After these characters 儿 and 子 are full words ("child", "particle"); after others, suffixes.
_BEFORE_FULL_ER = "女婴幼孤胎男健少宠育患妻孙侄弃养生托乳产血运童"
_BEFORE_FULL_ZI = "男女之长次养独父母太王公天君弟学才孔孟电分原离粒量质因"


@dataclass(frozen=True)
class Word:
    """A word with one character of `text` a syllable: the 儿 of erhua is left out."""

    text: str
    syllables: tuple[Syllable, ...]


def read_words(clause: str) -> list[Word]:
    """The words of unbroken characters, in their dictionary tones."""
    import rjieba

    return [_read_word(text, tag) for text, tag in rjieba.tag(clause)]


def _read_word(text: str, tag: str) -> Word:
    chars = ""
    found: list[Syllable] = []
    for at, syllable in enumerate(_look_up(text, tag)):
        if _is_erhua(text, at):
            found[-1] = replace(found[-1], erhua=True)
        else:
            chars += text[at]
            found.append(replace(syllable, tone=_citation_tone(text, at, syllable)))
    return Word(chars, tuple(found))


def _look_up(text: str, tag: str) -> list[Syllable]:
    """One syllable for each character."""
    from pypinyin.seg.simpleseg import seg

    if reading := _BY_TAG.get((text, tag)) or _ALONE.get(text):
        return read_pinyin(reading)
    readings = [each for phrase in seg(text) for each in _phrase_readings(phrase)]
    if len(readings) != len(text):
        raise InputError(f"no reading is known for {text!r}; give the text in pinyin")
    for at in range(len(text) - 1):
        if reading := _WORDS.get(text[at : at + 2]):
            readings[at : at + 2] = reading.split("'")
    return read_pinyin(" ".join(readings))


def _phrase_readings(phrase: str) -> list[str]:
    from pypinyin import Style, lazy_pinyin

    if phrase in _USUAL:
        return [_USUAL[phrase]]
    readings = lazy_pinyin(phrase, Style.TONE3, errors="ignore", neutral_tone_with_five=True)
    return [_HUMS.get(each[:-1], each[:-1]) + each[-1] for each in readings]


def _is_erhua(text: str, at: int) -> bool:
    if at == 0 or text[at] not in "儿兒" or text[at - 1] in _BEFORE_FULL_ER:
        return False
    return text[at + 1 : at + 2] not in ("子", "童", "女", "科", "歌")


def _citation_tone(text: str, at: int, syllable: Syllable) -> int | None:
    """pypinyin has the sandhi of 一 and 不 in some phrases, and lacks most neutral tones."""
    if text[at] == "一":
        return 1
    if text[at] == "不" and syllable.tone == 2:
        return 4
    if text[at] == "子" and (at == 0 or text[at - 1] in _BEFORE_FULL_ZI):
        return 3
    if at and text[at - 1 : at + 1] in _NEUTRAL_ENDED:
        return NEUTRAL
    return syllable.tone
