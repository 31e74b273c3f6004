"""What both papers' export steps share."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.corpus.folds import EVERYTHING
from dbnivec.evaluation.predictions import read_items
from dbnivec.evaluation.scores import accuracies
from dbnivec.files import read_json
from dbnivec.pipeline.step import option, reads, writes
from dbnivec.storage.bundle import DESCRIPTION, WEIGHTS, write_bundle

BUNDLE = writes("a folder for `dbnivec predict --model`", DESCRIPTION, WEIGHTS)
CORPUS = reads("stage 1's corpus.json")
PREDICTIONS = reads("the system's predictions.tsv, for its scores on held-out speakers")
FOLD = option(EVERYTHING, "the fold that it was trained for")


def export(
    bundle: Path,
    recogniser: Any,
    settings: Any,
    corpus: Path | None,
    predictions: Path | None,
    fold: str,
) -> None:
    """The system is named after the folder, as in exp/SYSTEM/model and exp/SYSTEM/FOLD/model."""
    about = read_json(corpus) if corpus else {}
    system = bundle.parent if fold == EVERYTHING else bundle.parent.parent
    description = {
        "system": system.name,
        "corpus": {name: about.get(name, "") for name in ("name", "note")},
        "fold": fold,
        "held_out": predictions and _held_out(predictions),
        "settings": asdict(settings),
    }
    write_bundle(bundle, recogniser, description)
    if fold == EVERYTHING:
        print(f"  the model is in {bundle}")


def _held_out(predictions: Path) -> dict[str, float]:
    columns = read_items(predictions)
    figures = accuracies(columns["reference"], np.array(columns["hypothesis"]))
    return {name: figures[name] for name in ("wa", "ua", "scored")}
