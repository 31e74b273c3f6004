#!/usr/bin/env python3
"""Write the alignments for people and other programs: a CTM file, TextGrids, and what fits badly.

An utterance that is in several tables comes from the first.
"""

import sys
from collections.abc import Mapping
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings
from dbnivec.files import format_tsv, write_text
from dbnivec.kaldi.objects import read_int_vector
from dbnivec.pipeline.archives import Table, read_sidecar, write_sidecar
from dbnivec.pipeline.step import configured, reads, step, writes
from dbnivec.tone.annotations import ctm_lines, write_textgrid
from dbnivec.tone.frontend import frame_seconds, timed
from dbnivec.tone.search import UNITS, phones
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels, reads_labels

FILES = ("syllables.ctm", "units.txt", "flagged.tsv", "flagged.tsv.json", "textgrids/*.TextGrid")
WORRYING_SHARE = 0.2


@step(light=True)
def main(
    labels: Path = reads_labels(),
    folder: Path = writes("syllables.ctm, units.txt, flagged.tsv and textgrids/", *FILES),
    spans: list[Path] | None = reads("an scp of spans, from 04_align.py"),
    ali: list[Path] | None = reads("the scp of units that goes with each"),
    textgrids: bool = configured(Settings),
    framing: MfccSettings = configured(Settings, "mfcc"),
) -> None:
    if not spans or not ali or len(spans) != len(ali):
        raise InputError("give --spans and --ali, and as many of the one as of the other")
    texts, shift, ctm = read_labels(labels), frame_seconds(framing), dict[str, str]()
    flagged, mismatched, unspoken = dict[str, float](), dict[str, bool](), 0
    for spans_scp, ali_scp in zip(spans, ali, strict=True):
        table, units = Table(spans_scp), Table(ali_scp, decode=read_int_vector)
        facts = read_sidecar(spans_scp)
        flagged |= {key: fit for key, fit in facts.get("flagged", {}).items() if key not in ctm}
        unspoken += sum(n for key, n in facts.get("unspoken", {}).items() if key not in ctm)
        mismatched |= facts.get("mismatched", {})
        for key in [key for key in table if key not in ctm]:
            tiers = {"syllables": timed(table[key], texts[key], shift)}
            ctm[key] = ctm_lines(key, tiers["syllables"])
            if textgrids:
                own = units[key]
                tiers["phones"] = timed(*phones(own, table[key]), shift)
                name, seconds = key.replace("%", "%25").replace("/", "%2F"), len(own) * shift
                write_textgrid(folder / f"textgrids/{name}.TextGrid", tiers, round(seconds, 4))
    write_text(folder / "syllables.ctm", "".join(ctm[key] for key in sorted(ctm)))
    write_text(folder / "units.txt", "".join(f"{unit} {k}\n" for k, unit in enumerate(UNITS)))
    write_text(folder / "flagged.tsv", format_tsv([("id", "fit"), *sorted(flagged.items())]))
    remarks = notes(len(flagged), len(ctm), mismatched)
    if unspoken:
        remarks.append(
            f"{unspoken:,} syllables of the texts are not found in the audio: they are not trained "
            "on, and in a test set their tones are guessed and scored."
        )
    write_sidecar(folder / "flagged.tsv", notes=remarks)


def notes(flagged: int, total: int, mismatched: Mapping[str, bool]) -> list[str]:
    """For the results."""
    count = sum(mismatched.values())
    if count > WORRYING_SHARE * len(mismatched):
        note = (
            f"Many utterances align badly, so these scores may mean little: of {len(mismatched)} "
            f"that were checked, {count} fit random syllables better than their own text. Check "
            "that each text belongs to its recording, or add recordings."
        )
        print(f"warning: {note}", file=sys.stderr)
        return [note]
    if flagged:
        return [f"{flagged:,} of {total:,} utterances align badly; see align/flagged.tsv."]
    return []
