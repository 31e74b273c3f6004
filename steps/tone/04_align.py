#!/usr/bin/env python3
"""Find each syllable in its utterance. The spans' sidecar names the utterances that align badly."""

import random
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.pipeline.archives import Table, table_writer, write_sidecar
from dbnivec.pipeline.step import option, reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner, outlier_threshold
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
    well_aligned: Path | None = writes("LABELS without the utterances that align badly"),
    check_text: bool = option(False, "see if some utterances fit random syllables as well"),
) -> None:
    model, frames, texts = store.load(aligner, Aligner), Table(mfcc), read_labels(labels)
    given: Mapping[str, np.ndarray] = dict(Table(stretches)) if stretches else {}
    fits = {}
    with table_writer(spans) as span_writer, table_writer(ali) as unit_writer:
        for key, text in texts.items():
            found = model.align(frames[key], text, given.get(key))
            span_writer.write(key, found.spans.astype(np.float32))
            unit_writer.write(key, found.units.astype(np.int32))
            if key not in given:
                fits[key] = found.fit
    # An aligner fits new speakers less well than its own, and the more so if those were few.
    least = min(model.least_fit, outlier_threshold(np.array(list(fits.values()) or [0.0])))
    flagged = {key: round(fit, 2) for key, fit in fits.items() if fit < least}
    mismatched = compare_with_random_texts(model, frames, texts, fits) if check_text else {}
    write_sidecar(spans, flagged=flagged, mismatched=mismatched)
    if well_aligned:
        write_list(well_aligned, {k: v for k, v in read_list(labels).items() if k not in flagged})


def compare_with_random_texts(
    model: Aligner, frames: Table, texts: Mapping[str, list[Syllable]], fits: Mapping[str, float]
) -> dict[str, bool]:
    """Whether other syllables fit better. Where most texts are wrong, none is an outlier."""
    rng, pool = random.Random(0), [each for text in texts.values() for each in text]
    mismatched = {}
    for key in rng.sample(sorted(fits), min(len(fits), CHECKED_UTTERANCES)):
        others = (rng.choices(pool, k=len(texts[key])) for _ in range(RANDOM_TEXTS))
        mismatched[key] = any(model.align(frames[key], text).fit > fits[key] for text in others)
    return mismatched
