"""The columns of items.tsv: what is tested, and all that is known of it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from dbnivec.evaluation.predictions import Columns
from dbnivec.kaldi.datadir import Utterance

PLACE = ("audio", "start", "end", "channel")  # a wav.scp entry, and seconds in that recording
CONTEXT = ("syllable", "previous tone", "next tone")
_TAKEN = ("id", "reference", "hypothesis", "probability", "fold", "speaker", *PLACE, *CONTEXT)


class SyllableItem(NamedTuple):
    id: str
    base: str  # without its tone
    tone: int
    start: float | None = None  # seconds in the utterance
    end: float | None = None


def utterance_items(
    utterances: Sequence[Utterance],
    utt2fold: Mapping[str, str] | None = None,
    further: Mapping[str, Mapping[str, str]] | None = None,
) -> Columns:
    """`further` is a corpus's `columns`. Without `utt2fold`, all are in the fold `test`."""
    columns: Columns = {
        "id": [each.id for each in utterances],
        "reference": [each.label or "" for each in utterances],
        "fold": [utt2fold[each.id] if utt2fold else "test" for each in utterances],
        "speaker": [each.speaker for each in utterances],
        "audio": [each.wav or "" for each in utterances],
        "start": [_seconds(each.start) for each in utterances],
        "end": [_seconds(each.end) for each in utterances],
    }
    if any(each.channel is not None for each in utterances):
        columns["channel"] = ["" if u.channel is None else str(u.channel) for u in utterances]
    for name, values in (further or {}).items():
        own = f"{name} (corpus)" if name in _TAKEN else name
        columns[own] = [values.get(each.id, "") for each in utterances]
    return columns


def syllable_items(utterances: Columns, texts: Iterable[Sequence[SyllableItem]]) -> Columns:
    """From `utterance_items`, and the syllables of each of those utterances."""
    columns: dict[str, list[str]] = {name: [] for name in (*utterances, *CONTEXT)}
    for number, text in enumerate(texts):
        tones, offset = [str(each.tone) for each in text], float(utterances["start"][number] or 0)
        own = {
            "id": [each.id for each in text],
            "reference": tones,
            "syllable": [each.base for each in text],
            "previous tone": ["", *tones][:-1],
            "next tone": [*tones, ""][1:],
        }
        if all(each.start is not None for each in text):
            own["start"] = [_seconds(each.start, offset) for each in text]
            own["end"] = [_seconds(each.end, offset) for each in text]
        for name, values in columns.items():
            values += own[name] if name in own else [utterances[name][number]] * len(text)
    return dict(columns)


def _seconds(time: float | None, offset: float = 0) -> str:
    return "" if time is None or time == -1 else str(round(offset + time, 4))
