"""The bounds in pyproject.toml that keep known faults out."""

import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
LINES = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["pretrained"]
BOUNDS = {each.name: each.specifier for each in map(Requirement, LINES)}


@pytest.mark.parametrize("name", ["numba", "llvmlite"])
def test_the_kernels_compiler_is_a_tested_version(name):
    """The kernels use their internals, which any release may change."""
    assert version(name) in BOUNDS[name]
    assert any(bound.operator == "<" for bound in BOUNDS[name])


def test_transformers_that_cannot_run_the_encoder_are_excluded():
    assert not list(BOUNDS["transformers"].filter(["5.0.0", "5.1.0", "5.2.0", "5.3.0"]))
