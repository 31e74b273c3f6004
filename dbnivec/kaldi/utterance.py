"""What the lists of a data dir say of one utterance."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Utterance:
    id: str
    speaker: str
    wav: str | None = None  # a wav.scp entry; with `segments`, that of the whole recording
    recording: str | None = None
    start: float | None = None
    end: float | None = None  # -1 for the end of the recording
    channel: int | None = None
    label: str | None = None
    text: str | None = None
    feats: str | None = None  # a feats.scp entry
    vad: str | None = None
    duration: float | None = None
    origin: str = field(default="", compare=False, repr=False)  # file and line, for refusals
