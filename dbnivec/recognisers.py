"""Opening a bundle of either paper. Only that paper's code is imported."""

from os import PathLike
from typing import Any

from dbnivec.errors import InputError
from dbnivec.pipeline.bundle import DESCRIPTION, describe, locate, read_bundle


def load_recogniser(name: str | PathLike[str]) -> Any:
    bundle = locate(name)
    about = describe(bundle)
    match task := about.get("task"):
        case "emotion":
            from dbnivec.emotion import recogniser as emotion

            return read_bundle(bundle, about, emotion.Recogniser)
        case "tone":
            from dbnivec.tone import recogniser as tone

            return read_bundle(bundle, about, tone.Recogniser)
    raise InputError(f"{bundle / DESCRIPTION}: its task is {task!r}; export the model again")
