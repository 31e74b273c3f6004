import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch

from dbnivec.cli.recipe_options import parse_options
from dbnivec.errors import InputError
from dbnivec.models.device import gpu_count, select


def test_a_recipe_takes_the_cpu_unless_told_otherwise():
    script = Path(__file__).parents[2] / "egs/iemocap/run.sh"
    assert parse_options(script, ["emotion"], [])["device"] == "cpu"


@pytest.mark.skipif(gpu_count() > 0, reason="needs a machine without a GPU")
def test_without_a_gpu_cuda_is_refused_and_auto_takes_the_cpu():
    with pytest.raises(InputError, match="no usable GPU"):
        select("cuda")
    assert select("auto").xp is np


def test_a_gpu_that_is_visible_but_cannot_compute_is_refused_in_one_line(monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available\nCompile with ...")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(InputError, match=r"^device cuda: .*is available\); use --device cpu$"):
        select("cuda")


def test_gpus_are_counted_without_torch_in_this_process(tmp_path, monkeypatch):
    """The driver and torch are mocks."""
    (tmp_path / "torch.py").write_text("class cuda:\n    device_count = lambda: 3\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    script = "import sys, dbnivec.models.device as device; device.CDLL = str;"
    script += "print(device.gpu_count(), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "3 False\n"
