#!/usr/bin/env python3
"""Write a packed system, or the fusion of several, as a bundle that labels new audio."""

from dataclasses import replace
from pathlib import Path

from dbnivec.emotion.recogniser import Recogniser
from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.pipeline import export
from dbnivec.pipeline.step import configured, reads, step
from dbnivec.storage import store


@step(light=True)
def main(
    members: list[Path] = reads("each system's final.recogniser"),
    bundle: Path = export.BUNDLE,
    corpus: Path | None = export.CORPUS,
    predictions: Path | None = export.PREDICTIONS,
    fold: str = export.FOLD,
    settings: Settings = configured(Settings, ""),
) -> None:
    packed = [store.load(path, Recogniser) for path in members]
    if len({(each.classes, each.sample_rate) for each in packed}) > 1 or not packed[0].classes:
        raise InputError(f"{bundle}: the systems must name the same classes; train them alike")
    fused = replace(packed[0], systems=tuple(system for each in packed for system in each.systems))
    export.export(bundle, fused, settings, corpus, predictions, fold)
