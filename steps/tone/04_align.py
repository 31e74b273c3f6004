#!/usr/bin/env python3
"""Find each syllable in its utterance. The spans' sidecar names the utterances that align badly.

A syllable that was not spoken has a span without frames.
"""

import random
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from dbnivec.kaldi.lists import write_list
from dbnivec.pipeline.archives import Table, table_writer, write_sidecar
from dbnivec.pipeline.step import option, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.alignment import is_spoken, outlier_threshold
from dbnivec.tone.syllables import read_labels, reads_labels
from dbnivec.tone.text import Syllable

CHECKED_UTTERANCES, RANDOM_TEXTS = 40, 3


@step()
def main(
    mfcc: Path = reads("an scp of MFCCs"),
    labels: Path = reads_labels(),
    aligner: Path = reads("final.hmm"),
    spans: Path = writes("an scp of syllables x (first frame, frame after last)"),
    ali: Path = writes("an scp of each frame's initial or final, as a number"),
    stretches: Path | None = reads("an scp of known boundaries, from 03_label_tones.py"),
    well_aligned: Path | None = writes("LABELS without what aligns badly, or unspoken tones"),
    check_text: bool = option(False, "see if some utterances fit random syllables as well"),
) -> None:
    model, frames, texts = store.load(aligner, Aligner), Table(mfcc), read_labels(labels)
    given: Mapping[str, np.ndarray] = dict(Table(stretches)) if stretches else {}
    fits, foreign, spoken = {}, set(), {}
    with table_writer(spans) as span_writer, table_writer(ali) as unit_writer:
        for key, text in texts.items():
            found = model.align(frames[key], text, given.get(key))
            span_writer.write(key, found.spans.astype(np.float32))
            unit_writer.write(key, found.units.astype(np.int32))
            spoken[key] = is_spoken(found.spans)
            if key not in given:
                fits[key] = found.fit
            if found.is_foreign:
                foreign.add(key)
    least = outlier_threshold(list(fits.values()) or [0.0])
    flagged = {key: round(fit, 2) for key, fit in fits.items() if fit < least or key in foreign}
    unspoken = {key: int((~own).sum()) for key, own in spoken.items() if not own.all()}
    mismatched = compare_with_random_texts(model, frames, texts, fits) if check_text else {}
    write_sidecar(spans, flagged=flagged, unspoken=unspoken, mismatched=mismatched)
    if well_aligned:
        good = (key for key in texts if key not in flagged)
        write_list(well_aligned, {key: as_labels(texts[key], spoken[key]) for key in good})


def as_labels(text: list[Syllable], spoken: np.ndarray) -> str:
    """A syllable without a tone is not trained on."""
    pairs = zip(text, spoken, strict=True)
    return " ".join(str(each if said else replace(each, tone=None)) for each, said in pairs)


def compare_with_random_texts(
    model: Aligner, frames: Table, texts: Mapping[str, list[Syllable]], fits: Mapping[str, float]
) -> dict[str, bool]:
    """Whether other syllables fit as well. Where most texts are wrong, none is an outlier."""
    rng, pool = random.Random(0), [each for text in texts.values() for each in text]
    mismatched = {}
    for key in rng.sample(sorted(fits), min(len(fits), CHECKED_UTTERANCES)):
        others = (rng.choices(pool, k=len(texts[key])) for _ in range(RANDOM_TEXTS))
        mismatched[key] = any(model.align(frames[key], text).fit >= fits[key] for text in others)
    return mismatched
