"""A model bundle: a folder with `model.json`, which describes it, and `model.safetensors`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from functools import partial
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec import __version__, audio
from dbnivec.errors import InputError
from dbnivec.files import read_json, write_json
from dbnivec.jobs.task import Task
from dbnivec.pipeline import store
from dbnivec.pipeline.experiment import Experiment, Fold
from dbnivec.settings import PAPERS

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


def load(name: str | PathLike[str]) -> Any:
    """The `Recogniser` of the bundle's paper. A shipped model's name wins over a plain folder's."""
    bundle = Path(name)
    if name in PAPERS and not (bundle / DESCRIPTION).exists():
        bundle = SHIPPED / bundle
    paper = describe(bundle).get("task")
    if paper not in PAPERS:
        raise InputError(f"{bundle / DESCRIPTION}: its task is {paper!r}; export the model again")
    return store.load(bundle / WEIGHTS, import_module(f"dbnivec.{paper}.recogniser").Recogniser)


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


def export_tasks(
    exp: Experiment, assemble: Callable[[Fold], Any], parts: Callable[[Fold], Sequence[Path]]
) -> Iterator[Task]:
    """exp/<system>/model/, trained on all data, and each fold's own model in that fold's folder.

    `assemble` makes a fold's recogniser, which has `classes`, from the files that `parts` lists.
    """
    if not exp.export:
        return
    system = exp.export

    def export(fold: Fold, bundle: Path) -> None:
        recogniser, results = assemble(fold), read_json(exp.dir / "results.json")
        figures = results["systems"][system]
        about = {
            "format": FORMAT,
            "dbnivec": __version__,
            "task": exp.paper,
            "system": system,
            "classes": list(recogniser.classes),
            "corpus": read_json(exp.dir / "corpus.json"),
            "fold": fold.split,
            "held_out": {name: round(figures[name], 2) for name in ("wa", "ua", "scored")},
            "settings": asdict(exp.settings),
        }
        store.save(bundle / WEIGHTS, recogniser)
        write_json(bundle / DESCRIPTION, about)
        if fold == exp.export_fold:
            print(f"  the model is in {bundle}")

    for fold in exp.folds_to_train(exported=True):
        folder = exp.dir / system if fold == exp.export_fold else exp.folder(system, fold)
        bundle = folder / "model"
        yield Task(
            f"{system}/{fold.id}/export",
            partial(export, fold, bundle),
            inputs=[*parts(fold), exp.dir / "results.json"],
            outputs=[bundle / WEIGHTS, bundle / DESCRIPTION],
            settings=asdict(exp.settings),
            inline=True,
        )
