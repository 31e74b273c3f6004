"""What the columns of a spreadsheet mean."""

import re
from collections.abc import Collection, Sequence

from dbnivec.corpus.spellings import SPLITS, folded, is_missing

# Headers without case, spaces or punctuation. Where several stand, the earliest here is taken.
SYNONYMS = {
    "path": "path filepath audiopath wavpath audiofilepath audiofile wavfile file filename "
    "audiofilename wavfilename audio wav 路径 文件路径 音频路径 文件 文件名 文件名称 音频文件 音频 "
    "路徑 檔案路徑 檔案 檔名 檔案名稱 音檔",
    "speaker": "speaker speakerid spk spkid actor subject participant clientid talker speakername "
    "actorid subjectid participantid 说话人 说话者 发音人 说话人id 说话人编号 被试 說話人 說話者 "
    "發音人 語者",
    "label": "label emotion emotionlabel class category target labels 标签 情感 情绪 情感标签 "
    "情绪标签 情感类别 情绪类别 类别 標籤 情緒 類別",
    "text": "text transcript transcription sentence prompt characters hanzi 文本 文字 汉字 句子 "
    "漢字",
    "pinyin": "pinyin 拼音",
    "split": "split set subset partition datasplit 划分 数据集划分 劃分",
    "fold": "fold folds kfold cvfold foldid testfold 折",
    "session": "session sessionid 会话 场次 會話 場次",
    "id": "id uttid utteranceid",
}
TIMES = {
    "start": "start|begin|beginning|onset|[tx]min|开始|起始|起点|開始",
    "end": "end|stop|finish|[tx]max|结束|终止|终点|結束",
    "offset": "offset|偏移",
    "duration": "duration|dur|length|len|时长|持续|時長",
}
# Seconds in a unit. The clock formats are those in ELAN's headers.
UNITS = {
    "|s|secs?|seconds?|秒|(hh)?mmss(ms)?|ssmsec": 1.0,
    "ms|msecs?|millis|milliseconds?|毫秒": 0.001,
    "mins?|minutes?|分钟": 60.0,
}
_TIME = "(seg|segment|utt|utterance|clip|turn|time|t)?({})(time|at|时间|時間)?(in)?({})"
_LIKE_TIME = re.compile(
    r"\b(start|begin|onset|offset|stop|end(s|ing|time|frame|sample|pos|point)?\b)"
    r"|[开開起]始|[结結]束|[起终終][点點止]"
    r"|^(from|to|times?|time ?(stamp|code|range)s?|t [01]|时间|時間)( m?s| sec| seconds)?$"
)
_LIKE_SPLIT = re.compile(r"\b(split|partition|train|training|test|holdout)\b|训练|测试")


def find_columns(header: Sequence[str]) -> dict[str, int]:
    """The place of each column that is understood, by its usual name."""
    plain = [re.sub(r"\(.*\)|[\W_]", "", folded(cell)) for cell in header]
    columns = {
        name: plain.index(word)
        for name, words in SYNONYMS.items()
        for word in reversed(words.split())
        if word in plain
    }
    if "pinyin" in columns:
        columns.setdefault("text", columns["pinyin"])
    times = {time[0]: i for i, cell in reversed([*enumerate(header)]) if (time := time_of(cell))}
    # Phoneticians pair an onset with an offset, and NeMo's manifests an offset with a duration.
    if "offset" in times and "start" in times and "end" not in times:
        times["end"] = times["offset"]
    elif "offset" in times and len(times) > 1:
        times.setdefault("start", times["offset"])
    times.pop("offset", None)
    if "end" in times or "start" not in times:
        times.pop("duration", None)
    return columns | times


def time_of(cell: str) -> tuple[str, float] | None:
    """Which of TIMES a header names, and the seconds in its unit."""
    plain = re.sub(r"[\W_]", "", folded(cell))
    for name, words in TIMES.items():
        for unit, seconds in UNITS.items():
            if re.fullmatch(_TIME.format(words, unit), plain):
                return name, seconds
    return None


def resembles(cell: str, values: Collection[str], beside_time: bool) -> str | None:
    """Whether a column that is not understood looks like a `time`, a `split` or a `fold`.

    A duration counts only `beside_time`: by itself it describes the file.
    """
    words = folded(re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z\d])", " ", cell))
    found = {folded(value) for value in values if not is_missing(value)}
    if not found:
        return None
    named = _LIKE_TIME.search(words) or (beside_time and re.match(TIMES["duration"], words))
    if named and all(re.fullmatch(r"-?\d[\d:.,\s-]*m?s?", v) for v in found):
        return None if all(re.match(r"\d{4}-\d\d-\d\d", value) for value in found) else "time"
    if {SPLITS.get(value) for value in found} >= {"train", "test"}:
        return "split"
    if _LIKE_SPLIT.search(words) and 2 <= len(found) <= 3:
        return "split"
    return "fold" if re.search(r"\bk?folds?\b", words) else None
