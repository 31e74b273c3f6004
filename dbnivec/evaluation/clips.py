"""The audio that the report plays.

It is cut into plain WAV files beside the page. So it plays whatever it was decoded from, a
syllable starts and ends where it should, and a page that is passed on holds none of a corpus.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from dbnivec.audio import SAMPLE_RATE, encode_wav
from dbnivec.evaluation.items import CONTEXT, PLACE
from dbnivec.evaluation.predictions import Columns
from dbnivec.files import atomic
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.streams import is_command, split_offset
from dbnivec.kaldi.waves import readable_clips

FOLDER = "report_clips"
PATTERN = f"{FOLDER}/clip*.wav"
LONGEST = 30  # seconds
AROUND = 0.4  # seconds on each side of a syllable, in its second clip


def write_clips(
    folder: Path, items: Columns, listed: Sequence[int], channel: int | None
) -> dict[int, list[list[str]]]:
    """For each listed item its clips, and for each clip the addresses that can play it."""
    for earlier in folder.glob(PATTERN):
        earlier.unlink()
    stretches = {item: _stretches(items, item, number) for number, item in enumerate(listed, 1)}
    wanted, written = [each for own in stretches.values() for each in own], set()
    faults: list[str] = []
    for each, clip in readable_clips(wanted, SAMPLE_RATE, channel, faults):
        with atomic(folder / FOLDER / each.id) as partial:
            partial.write_bytes(encode_wav(clip.sound[: LONGEST * SAMPLE_RATE], SAMPLE_RATE))
        written.add(each.id)
    if faults:
        print(f"warning: the report cannot play all that it lists: {faults[0]}", file=sys.stderr)
    return {
        item: [[f"{FOLDER}/{each.id}", *_original(each)] for each in own if each.id in written]
        for item, own in stretches.items()
    }


def _stretches(items: Columns, item: int, number: int) -> list[Utterance]:
    """Each has its clip's name as its id."""
    entry, start, end, channel = (items[name][item] if name in items else "" for name in PLACE)
    spans = {"": (float(start or 0), float(end or -1))} if entry else {}
    if entry and end and items.keys() >= set(CONTEXT):
        spans["_context"] = max(0, float(start) - AROUND), float(end) + AROUND
    own = int(channel) if channel else None
    return [
        Utterance(f"clip{number:03d}{kind}.wav", "", entry, None, *span, own)
        for kind, span in spans.items()
    ]


def _original(stretch: Utterance) -> list[str]:
    """For a page that was moved without its clips: the recording, if it is a plain file."""
    entry = str(stretch.wav)
    if is_command(entry) or split_offset(entry)[1] is not None:
        return []
    end = "" if stretch.end == -1 else f",{stretch.end:.3f}"
    return [f"{Path(entry).absolute().as_uri()}#t={stretch.start:.3f}{end}"]
