"""Opening a bundle of either paper. Only that paper's code is imported."""

from os import PathLike
from typing import Any

from dbnivec.errors import InputError
from dbnivec.pipeline import store
from dbnivec.pipeline.bundle import DESCRIPTION, WEIGHTS, describe, locate


def load_recogniser(name: str | PathLike[str]) -> Any:
    bundle = locate(name)
    match task := describe(bundle).get("task"):
        case "emotion":
            from dbnivec.emotion import recogniser as emotion

            return store.load(bundle / WEIGHTS, emotion.Recogniser)
        case "tone":
            from dbnivec.tone import recogniser as tone

            return store.load(bundle / WEIGHTS, tone.Recogniser)
    raise InputError(f"{bundle / DESCRIPTION}: its task is {task!r}; export the model again")
