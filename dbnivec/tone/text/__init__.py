"""The Mandarin text rules: from characters or pinyin to syllables with their tones."""

from dbnivec.tone.text.pinyin import FINALS, INITIALS, Syllable
from dbnivec.tone.text.transcript import require_tones, spoken_pinyin, syllables

__all__ = ["FINALS", "INITIALS", "Syllable", "require_tones", "spoken_pinyin", "syllables"]
