"""A model bundle: a folder with `model.json`, which describes it, and `model.safetensors`."""

import hashlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.storage import format1, store
from dbnivec.storage.store import FORMAT
from dbnivec.version import __version__

DESCRIPTION, WEIGHTS = "model.json", "model.safetensors"
SHIPPED = Path(__file__).parents[1] / "bundles"
SHIPPED_NAMES = ("emotion", "emotion-large", "tone")
NO_SPEECH = "no speech"

Audio = str | Path | np.ndarray
Answer = dict[str, Any]  # what `predict` gives


def named_scores(classes: Sequence[str], scores: np.ndarray) -> dict[str, float]:
    return {name: round(p, 6) for name, p in zip(classes, scores.tolist(), strict=True)}


def locate(name: str | PathLike[str]) -> Path:
    """A bundle's folder. A shipped model's name wins over a plain folder's."""
    is_shipped = name in SHIPPED_NAMES and not Path(name, DESCRIPTION).exists()
    return SHIPPED / name if is_shipped else Path(name)


def describe(bundle: Path) -> dict[str, Any]:
    """The contents of model.json, once it is certain that this version can read the bundle."""
    if not (bundle / DESCRIPTION).is_file():
        raise InputError(
            f"{bundle}: not a model bundle, since it has no {DESCRIPTION}; "
            f"give {', '.join(SHIPPED_NAMES)}, or the model/ folder that --export writes"
        )
    about = read_json(bundle / DESCRIPTION)
    if not isinstance(about, dict) or type(about.get("format")) is not int or about["format"] < 1:
        raise InputError(f"{bundle / DESCRIPTION}: has no format number; export the model again")
    if about["format"] > FORMAT:
        raise InputError(
            f"{bundle}: is in format {about['format']}, but dbnivec {__version__} reads up to "
            f"format {FORMAT}; upgrade dbnivec"
        )
    return about


def read_bundle(bundle: Path, about: dict[str, Any], kind: Any) -> Any:
    """The recogniser of class `kind`, if it is the one that model.json, `about`, describes."""
    weights = bundle / WEIGHTS
    if not weights.is_file():
        raise InputError(f"{bundle}: has no {WEIGHTS}; copy the whole bundle again")
    if about["format"] == 1:
        matches = format1.may_describe(about, weights)
    else:
        matches = about.get("sha256") == checksum(weights)
    if not matches:
        raise InputError(
            f"{weights}: is damaged, or is not the file that {DESCRIPTION} describes; "
            "copy the whole bundle again, or export the model again"
        )
    recogniser = store.load(weights, kind)
    if about.get("classes", own := list(recogniser.classes)) != own:
        raise InputError(
            f"{bundle / DESCRIPTION}: its classes are not those of {WEIGHTS}, {', '.join(own)}; "
            "undo the edit, or copy the whole bundle again"
        )
    return recogniser


def write_bundle(bundle: Path, recogniser: Any, about: dict[str, Any]) -> None:
    """`about` is for model.json. It may be another bundle's, whose own keys are then replaced."""
    store.save(bundle / WEIGHTS, recogniser)
    own = {
        "format": FORMAT,
        "dbnivec": __version__,
        "sha256": checksum(bundle / WEIGHTS),
        "task": recogniser.task,
        "classes": list(recogniser.classes),
    }
    write_json(bundle / DESCRIPTION, own | {k: v for k, v in about.items() if k not in own})


def checksum(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
