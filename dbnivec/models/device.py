"""Where arrays live: numpy on the CPU, torch on a GPU.

Training code calls only what both libraries spell alike (`xp.matmul`, `xp.clip`, `.mT`, ...), and
draws all its random numbers with numpy, so one seed means one computation on either.
"""

from ctypes import CDLL
from dataclasses import dataclass
from typing import Any

import numpy as np

from dbnivec.errors import InputError

Array = Any  # a numpy array or a torch tensor


@dataclass(frozen=True)
class Device:
    xp: Any  # the module numpy or torch
    name: str

    def put(self, array: np.ndarray) -> Array:
        """`array` on this device, with any real numbers as float32."""
        array = np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else None)
        return array if self.xp is np else self.xp.tensor(array, device=self.name)

    def full(self, shape: tuple[int, ...], value: float) -> Array:
        return self.xp.full(shape, value, dtype=self.xp.float32, device=self.name)


def select(name: str) -> Device:
    """`cpu`, `cuda`, `auto` (a GPU if there is one) or `torch` (the GPU's code on the CPU)."""
    if name not in ("cpu", "cuda", "auto", "torch"):
        raise InputError(f"unknown device {name!r}; use cpu, cuda or auto")
    if name == "cpu" or (name == "auto" and not has_gpu()):
        return Device(np, "cpu")
    if name == "cuda" and not has_gpu():
        raise InputError("device cuda: PyTorch finds no usable GPU here; use --device cpu or auto")
    import torch

    return Device(torch, "cpu" if name == "torch" else "cuda")


def has_gpu() -> bool:
    try:
        CDLL("libcuda.so.1")  # no driver, no GPU: that spares the seconds that torch takes to load
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def namespace(array: Array) -> Any:
    """The library that `array` belongs to."""
    if isinstance(array, np.ndarray):
        return np
    import torch

    return torch


def to_numpy(array: Array) -> np.ndarray:
    """A copy of `array` in main memory."""
    return np.array(array if isinstance(array, np.ndarray) else array.cpu().numpy())
