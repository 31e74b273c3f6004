"""A model bundle: a folder with `model.json`, which describes it, and `model.safetensors`."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.pipeline import store
from dbnivec.settings import PAPERS
from dbnivec.version import __version__

FORMAT = 1
DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"
SHIPPED = Path(__file__).parents[1] / "bundles"
NO_SPEECH = "no speech"

Audio = str | Path | np.ndarray


def samples_of(source: Audio, source_rate: int, rate: int, channel: int | None) -> np.ndarray:
    """What a recogniser's `predict` was given, as the samples that training would have seen."""
    if isinstance(source, np.ndarray):
        return audio.from_array(source, source_rate, rate, channel)
    return audio.load(Path(source), rate, channel)


def named_scores(classes: Sequence[str], scores: np.ndarray) -> dict[str, float]:
    return {name: round(p, 6) for name, p in zip(classes, scores.tolist(), strict=True)}


def locate(name: str | PathLike[str]) -> Path:
    """A bundle's folder. A shipped model's name wins over a plain folder's."""
    return SHIPPED / name if name in PAPERS and not Path(name, DESCRIPTION).exists() else Path(name)


def describe(bundle: Path) -> dict[str, Any]:
    """The contents of model.json, once it is certain that this version can read the bundle."""
    if not (bundle / DESCRIPTION).is_file():
        raise InputError(
            f"{bundle}: not a model bundle, since it has no {DESCRIPTION}; "
            "give `emotion`, `tone`, or the model/ folder that --export writes"
        )
    about = read_json(bundle / DESCRIPTION)
    if not isinstance(about, dict) or not isinstance(about.get("format"), int):
        raise InputError(f"{bundle / DESCRIPTION}: has no format number; export the model again")
    if about["format"] > FORMAT:
        raise InputError(
            f"{bundle}: is in format {about['format']}, but dbnivec {__version__} reads up to "
            f"format {FORMAT}; upgrade dbnivec"
        )
    return about


def write_bundle(bundle: Path, recogniser: Any, about: dict[str, Any]) -> None:
    head = {"format": FORMAT, "dbnivec": __version__, "task": recogniser.task}
    store.save(bundle / WEIGHTS, recogniser)
    write_json(bundle / DESCRIPTION, head | {"classes": list(recogniser.classes)} | about)
