#!/usr/bin/env python3
"""Score the systems' predictions: the paper's Tables 2 to 6, with intervals and tests."""

from collections import Counter
from pathlib import Path

from dbnivec.evaluation.tables import Results, Table
from dbnivec.pipeline import scoring
from dbnivec.pipeline.step import configured, option, reads, step
from dbnivec.tone.settings import Settings
from dbnivec.tone.syllables import read_labels
from dbnivec.tone.systems import BASELINE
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
    baseline: str = option(BASELINE, "what gains and tests are against"),
    alignments: str | None = option(None, "where the boundaries came from, if not our aligner"),
    tones: str = configured(Settings),
) -> None:
    def papers_tables(figures: Results) -> list[Table]:
        if not training or figures["folds"] > 1:
            return tables(figures, None)
        counts = Counter(str(each.tone) for text in read_labels(training).values() for each in text)
        return tables(figures, [counts[tone] for tone in figures["classes"]])

    conditions = (
        f"Characters are labelled with {tones} tones, and pinyin as written. Boundaries are from "
        f"{'--alignments' if alignments else 'the built-in aligner'}. "
        "Without per-speaker normalisation."
    )
    scoring.publish(
        results,
        items,
        predictions,
        paper="tone",
        noun="syllable",
        tables=papers_tables,
        conditions=conditions,
        baseline=baseline,
        corpus=corpus,
        skipped=skipped,
        sidecars=sidecars or [],
        seeds=seed,
        replaced=replaced,
    )
