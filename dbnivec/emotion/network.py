"""The emotion paper's DBN, with the standardiser of its frames."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dbnivec.models.dbn.network import Dbn
from dbnivec.models.gmm import Gmm
from dbnivec.models.layers import Stack
from dbnivec.models.standardiser import Standardiser
from dbnivec.storage import store
from dbnivec.storage.kaldi_models import read_ubm


@dataclass(frozen=True)
class PretrainedRbms:
    """What final.rbms holds."""

    standardise: Standardiser
    stack: Stack


@dataclass(frozen=True)
class FrameNetwork:
    """What final.dbn holds."""

    standardise: Standardiser
    dbn: Dbn

    def posteriors(self, frames: np.ndarray) -> np.ndarray:
        """h_d: frames x components."""
        return self.dbn.posteriors(self.standardise(frames))


def read_posterior_model(name: str | Path) -> Gmm | FrameNetwork:
    """A UBM in Kaldi's format, or a DBN."""
    return store.load(Path(name), FrameNetwork) if _is_safetensors(Path(name)) else read_ubm(name)


def _is_safetensors(path: Path) -> bool:
    """Such a file starts with the length of a JSON header, in eight bytes."""
    if len(path.name) > 255 or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"
