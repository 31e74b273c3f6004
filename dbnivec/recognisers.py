"""Opening a bundle of either paper. Only that paper's code is imported."""

import os
from os import PathLike
from typing import TYPE_CHECKING, Any

from dbnivec.errors import InputError
from dbnivec.storage.bundle import DESCRIPTION, describe, locate, read_bundle

if TYPE_CHECKING:
    from dbnivec.emotion.recogniser import IvectorSystem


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


def ivector_system(name: str) -> "IvectorSystem | None":
    """For a table tool's argument: the one in that bundle, or None if it names a file or pipe."""
    if os.path.isfile(name) or not os.path.isdir(locate(name)):  # noqa: PTH112, PTH113 (never raise)
        return None
    from dbnivec.emotion.recogniser import IvectorSystem

    systems = getattr(load_recogniser(name), "systems", ())
    if len(found := [each for each in systems if isinstance(each, IvectorSystem)]) != 1:
        raise InputError(
            f"{name}: holds {len(found) or 'no'} i-vector systems; give the bundle of one, such as "
            "`ivector` or `dbn`, or use `dbnivec embed`"
        )
    return found[0]
