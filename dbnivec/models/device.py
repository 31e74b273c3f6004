"""Where arrays live: numpy on the CPU, torch on a GPU.

Training code calls only what both libraries spell alike (`xp.tanh`, `xp.clip`, `.mT`, ...), and
draws all its random numbers with numpy, so one seed means one computation on either.
"""

import math
from collections.abc import Callable
from ctypes import CDLL
from dataclasses import dataclass
from functools import cached_property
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

    def ones(self, *shape: int) -> Array:
        """float32 ones. On the CPU they start at a cache line, which speeds up `matmul`."""
        if self.xp is not np:
            return self.xp.ones(shape, dtype=self.xp.float32, device=self.name)
        size = math.prod(shape)
        spare = np.ones(size + 16, np.float32)
        return spare[-spare.ctypes.data // 4 % 16 :][:size].reshape(shape)

    def take(self, array: Array, rows: Array) -> Array:
        """`array[rows]`, by numpy's quicker route."""
        return array.take(rows, axis=0) if self.xp is np else array[rows]

    @cached_property
    def matmul(self) -> Callable[..., Array]:
        """matmul(a, b, out=...) for the small float32 products of a training step."""
        if self.xp is not np:
            return self.xp.matmul
        from dbnivec.kernels.product import matmul

        return matmul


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
