"""Kaldi-style recipes for DBN-ivector emotion and DBN-SVM Mandarin tone recognition."""

from os import PathLike
from typing import Any

from dbnivec.version import __version__

__all__ = ["__version__", "load"]


def load(bundle: str | PathLike[str]) -> Any:
    """The recogniser in a bundle's folder, or "emotion", "emotion-large" or "tone"."""
    from dbnivec.recognisers import load_recogniser

    return load_recogniser(bundle)
