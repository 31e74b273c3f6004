#!/usr/bin/env python3
"""Score the systems' predictions: the paper's Tables 2 to 6, with intervals and tests."""

from collections import Counter
from pathlib import Path

from dbnivec.pipeline import scoring
from dbnivec.pipeline.step import CHANNEL, configured, option, reads, step
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels
from dbnivec.tone.systems import BASELINE, CONTROL
from dbnivec.tone.tables import tables


@step(light=True)
def main(
    items: Path = scoring.ITEMS,
    predictions: list[Path] = scoring.PREDICTIONS,
    results: Path = scoring.RESULTS,
    corpus: Path | None = scoring.CORPUS,
    skipped: Path | None = scoring.SKIPPED,
    training: Path | None = reads("the training labels, which Table 2 counts if there is one fold"),
    sidecars: list[Path] | None = scoring.SIDECARS,
    seed: list[int] = scoring.SEEDS,
    replaced: list[str] = scoring.REPLACED,
    baseline: str | None = scoring.BASELINE,
    channel: int | None = CHANNEL,
    alignments: str | None = option(None, "where the boundaries came from, if not our aligner"),
    tones: str = configured(Settings),
) -> None:
    texts = read_labels(training).values() if training else []
    counts = Counter(str(each.tone) for text in texts for each in text)
    conditions = (
        f"Characters are labelled with {tones} tones, and pinyin as written. Boundaries are from "
        f"{'--alignments' if alignments else 'the built-in aligner'}. "
        "Without per-speaker normalisation."
    )
    scoring.score(
        results,
        items,
        predictions,
        paper="tone",
        tables=lambda figures: tables(figures, counts),
        conditions=conditions,
        baseline=baseline,
        usual_baseline=BASELINE,
        control=CONTROL,
        corpus=corpus,
        skipped=skipped,
        sidecars=sidecars or [],
        seeds=seed,
        replaced=replaced,
        channel=channel,
    )
