"""Kaldi-style recipes for DBN-ivector emotion and DBN-SVM Mandarin tone recognition."""

from importlib import import_module
from os import PathLike
from typing import Any

__version__ = "0.2.0"


def load(bundle: str | PathLike[str]) -> Any:
    """The recogniser in a bundle's folder, or a shipped one: "emotion" or "tone"."""
    return import_module("dbnivec.pipeline.bundle").load(bundle)
