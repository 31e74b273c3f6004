"""Compiling and caching, in a copy of the kernels' package with one small kernel added."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import dbnivec.kernels

HELPER = """
from dbnivec.kernels.simd import broadcast, kernel
@kernel
def constant():
    return broadcast({})
"""
KERNEL = """
from dbnivec.kernels.helper import constant
from dbnivec.kernels.simd import kernel, lane_sum
@kernel
def total():
    return lane_sum(constant())
"""


@pytest.fixture
def kernels(tmp_path):
    source, copy = Path(dbnivec.kernels.__file__).parent, tmp_path / "dbnivec/kernels"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
    (copy.parent / "__init__.py").touch()
    (copy / "helper.py").write_text(HELPER.format(1))
    (copy / "example.py").write_text(KERNEL)
    return copy


def run(kernels, **variables):
    """The kernel's result, and whether it came from the cache."""
    script = (
        "from dbnivec.kernels.example import total; print(total(), len(total.stats.cache_hits))"
    )
    env = os.environ | {"NUMBA_CACHE_DIR": "", **variables}
    command = [sys.executable, "-B", "-c", script]
    return subprocess.check_output(command, cwd=kernels.parents[1], env=env, text=True).split()


def test_a_kernel_is_cached_until_a_helper_changes(kernels):
    assert [run(kernels), run(kernels)] == [["16.0", "0"], ["16.0", "1"]]
    (kernels / "helper.py").write_text(HELPER.format(2))
    assert run(kernels) == ["32.0", "0"]


def test_kernels_run_with_nowhere_to_cache_them(kernels):
    blocked = kernels / "__pycache__"
    blocked.touch()  # a file in the folder's place stops root too, as permissions would not
    assert run(kernels, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == ["16.0", "0"]


def test_kernels_are_compiled_even_if_the_jit_is_disabled(kernels):
    assert run(kernels, NUMBA_DISABLE_JIT="1") == ["16.0", "0"]
