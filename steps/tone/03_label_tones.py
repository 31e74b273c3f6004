#!/usr/bin/env python3
"""Turn each transcript, in characters or pinyin, into syllables with their tones.

An utterance whose text cannot be read is left out, and the labels' sidecar says why.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings
from dbnivec.kaldi.lists import write_list
from dbnivec.pipeline.archives import read_frames, read_sidecar, write_sidecar, write_table
from dbnivec.pipeline.data import AUDIO_LISTS, column, read_utterances
from dbnivec.pipeline.step import ENCODING, configured, option, reads, step, writes
from dbnivec.tone import annotations
from dbnivec.tone.aligner import check_room
from dbnivec.tone.frontend import frame_seconds
from dbnivec.tone.settings import Settings
from dbnivec.tone.text import Syllable, require_tones, syllables


@step(light=True)
def main(
    data: Path = reads("a data dir", "text", *AUDIO_LISTS),
    mfcc: Path = reads("an scp of its MFCCs"),
    labels: Path = writes("lines such as `utt1 ni2 hao3`"),
    alignments: Path | None = reads(
        "your boundaries: a CTM, or TextGrids", files=annotations.files
    ),
    stretches: Path | None = writes("an scp of those: first frame, frame after last, syllables"),
    tier: str | None = option(None, "of the TextGrids (default: syllables, else words)"),
    encoding: str | None = ENCODING,
    tones: str = configured(Settings),
    framing: MfccSettings = configured(Settings, "mfcc"),
) -> None:
    lengths = {key: len(frames) for key, frames in read_frames(mfcc)}
    facts = read_sidecar(mfcc)
    texts, boundaries, skipped = {}, {}, facts.get("skipped", {})
    for key, text in zip(lengths, column(data / "text", lengths), strict=True):
        try:
            texts[key] = read_text(text, tones, lengths[key])
        except InputError as reason:
            skipped[key] = str(reason)
    if alignments and texts:
        given, shift = annotations.read(alignments, tier, encoding), frame_seconds(framing)
        for each in (each for each in read_utterances(data) if each.id in texts):
            try:
                intervals = annotations.intervals_of(each, given)
                boundaries[each.id] = annotations.stretches(
                    intervals, texts[each.id], shift, lengths[each.id]
                )
            except InputError as reason:
                skipped[each.id] = f"--alignments: {reason}"
        report_coverage(alignments, tier, texts, boundaries, skipped)
    if not (kept := {key: " ".join(map(str, texts[key])) for key in texts if key not in skipped}):
        raise InputError(f"{data}: no utterance is left ({': '.join(min(skipped.items()))})")
    write_list(labels, kept)
    write_sidecar(labels, **facts | {"skipped": skipped})
    if stretches:
        write_table(stretches, boundaries.items())


def read_text(text: str, tones: str, num_frames: int) -> list[Syllable]:
    found = syllables(text, spoken=tones == "spoken")
    require_tones(found)
    check_room(len(found), num_frames)
    return found


def report_coverage(
    alignments: Path,
    tier: str | None,
    texts: Mapping[str, list[Syllable]],
    boundaries: Mapping[str, np.ndarray],
    skipped: Mapping[str, str],
) -> None:
    if not boundaries:
        key = min(texts)
        raise InputError(
            f"{alignments}: gives no syllable of the corpus ({key}: {skipped[key]}); it should "
            "name each utterance by id or file stem, and in TextGrids have the tier "
            f"{annotations.wanted(tier)}"
        )
    covered, total = sum(len(texts[key]) for key in boundaries), sum(map(len, texts.values()))
    print(f"  --alignments covers {covered:,} of {total:,} syllables")
