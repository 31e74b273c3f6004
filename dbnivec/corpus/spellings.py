"""What people write for one speaker, fold or class, and for no value at all."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable

SPLITS = {
    **dict.fromkeys(["train", "training", "训练", "训练集", "訓練", "訓練集"], "train"),
    **dict.fromkeys(["dev", "devel", "development", "val", "valid", "validation"], "train"),
    **dict.fromkeys(["验证", "验证集", "驗證", "驗證集", "开发集"], "train"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
    **dict.fromkeys(["测试", "测试集", "測試", "測試集"], "test"),
}
# Case counts in the first two, since Na and nan are names and syllables too.
_MISSING = re.compile(r"NA|NaN|(?i:#?n/a|n\.a\.?|<na>|null|\\n|#[a-z/0]+[!?])|[-–—−－?？./]*")


def folded(text: str) -> str:
    """Without case, full-width forms or spare spaces."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_missing(text: str) -> bool:
    """Whether it is empty, or what R, pandas, Excel or a person puts for no value."""
    return bool(_MISSING.fullmatch(text))


def one_spelling(names: Iterable[str]) -> dict[str, str]:
    """Each name's commonest spelling, where `S 03`, `s3` and `s_3.0` are one name."""
    counts = Counter(names)
    commonest: dict[tuple[str, ...], str] = {}
    return {
        name: commonest.setdefault(_letters_and_numbers(name), name)
        for name in sorted(counts, key=lambda name: (-counts[name], name))
    }


def _letters_and_numbers(name: str) -> tuple[str, ...]:
    whole = re.sub(r"(?<=\d)[.,]0+$", "", folded(name))
    return tuple(part.lstrip("0") for part in re.findall(r"\d+(?:\.\d+)?|[^\d\s_-]+", whole))
