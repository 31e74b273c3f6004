"""Fixtures for what a checkout may lack: the open corpora, a GPU and Kaldi's binaries."""

import os
import shutil
from pathlib import Path

import pytest

from dbnivec.models.device import gpu_count

ROOT = Path(__file__).resolve().parent.parent


@pytest.fixture(scope="session")
def corpora():
    """The folder that holds emodb/, cremad/, commonvoice_zh/ and aishell3/."""
    folder = Path(os.environ.get("DBNIVEC_CORPORA", ROOT.parent / "shared" / "corpora"))
    if not folder.is_dir():
        pytest.skip("needs real speech: set DBNIVEC_CORPORA")
    return folder


@pytest.fixture(params=["torch", "cuda"])
def torch_device(request):
    """The GPU's code: on the CPU, and on a GPU."""
    if request.param == "cuda" and not gpu_count():
        pytest.skip("needs a GPU")
    return request.param


@pytest.fixture(scope="session")
def kaldi():
    """Puts Kaldi's binaries on PATH, from KALDI_BIN if that is set."""
    if "KALDI_BIN" in os.environ:
        os.environ["PATH"] += os.pathsep + os.environ["KALDI_BIN"]
    if not shutil.which("compute-mfcc-feats"):
        pytest.skip("needs Kaldi's binaries: set KALDI_BIN")
