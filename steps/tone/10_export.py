#!/usr/bin/env python3
"""Write a packed system as a bundle that labels new audio."""

from pathlib import Path

from dbnivec.pipeline import export
from dbnivec.pipeline.step import configured, reads, step
from dbnivec.storage import store
from dbnivec.tone.recogniser import Recogniser
from dbnivec.tone.settings import Settings


@step(light=True)
def main(
    recogniser: Path = reads("final.recogniser"),
    bundle: Path = export.BUNDLE,
    corpus: Path | None = export.CORPUS,
    predictions: Path | None = export.PREDICTIONS,
    fold: str = export.FOLD,
    settings: Settings = configured(Settings, ""),
) -> None:
    export.export(bundle, store.load(recogniser, Recogniser), settings, corpus, predictions, fold)
