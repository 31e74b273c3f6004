#!/usr/bin/env python3
"""Score the systems' predictions: the paper's Tables 1 to 3, with intervals and tests."""

from pathlib import Path

from dbnivec.emotion.settings import Settings
from dbnivec.emotion.systems import BASELINE
from dbnivec.emotion.tables import tables
from dbnivec.pipeline import scoring
from dbnivec.pipeline.step import CHANNEL, configured, step


@step(light=True)
def main(
    items: Path = scoring.ITEMS,
    predictions: list[Path] = scoring.PREDICTIONS,
    results: Path = scoring.RESULTS,
    corpus: Path | None = scoring.CORPUS,
    skipped: Path | None = scoring.SKIPPED,
    sidecars: list[Path] | None = scoring.SIDECARS,
    seed: list[int] = scoring.SEEDS,
    replaced: list[str] = scoring.REPLACED,
    baseline: str | None = scoring.BASELINE,
    channel: int | None = CHANNEL,
    speaker_normalisation: bool = configured(Settings),
) -> None:
    conditions = "Without per-speaker normalisation."
    if speaker_normalisation:
        conditions = "With per-speaker normalisation of the MFCCs, for the i-vector systems."
    if any("@speaker_normalisation=" in path.parent.name for path in predictions):
        conditions = "With or without per-speaker normalisation, as each row's name says."
    scoring.score(
        results,
        items,
        predictions,
        paper="emotion",
        tables=tables,
        conditions=conditions,
        baseline=baseline,
        usual_baseline=BASELINE,
        corpus=corpus,
        skipped=skipped,
        sidecars=sidecars or [],
        seeds=seed,
        replaced=replaced,
        channel=channel,
    )
