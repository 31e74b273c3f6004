"""Where arrays live: numpy on the CPU, torch on a GPU or where gradients need autograd.

This is the one bridge between the two. `Device.put` carries an array there and `to_numpy` back.
Code in between serves both: it calls what they spell alike (`xp.tanh`, `xp.clip`, `.mT`, ...) on
the `namespace` of its arrays.
"""

import math
import subprocess
import sys
from collections.abc import Iterator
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
    free_bytes: int = sys.maxsize

    def put(self, array: np.ndarray) -> Array:
        """`array` on this device, with any real numbers as float32."""
        if self.xp is not np and array.dtype == np.float16:  # torch widens them far more quickly
            return self.xp.tensor(array, device=self.name).float()
        array = np.ascontiguousarray(array, np.float32 if array.dtype.kind == "f" else None)
        return array if self.xp is np else self.xp.tensor(array, device=self.name)

    def ones(self, *shape: int) -> Array:
        """float32 ones. On the CPU they start at a cache line, which speeds up products."""
        if self.xp is not np:
            return self.xp.ones(shape, dtype=self.xp.float32, device=self.name)
        size = math.prod(shape)
        spare = np.ones(size + 16, np.float32)
        return spare[-spare.ctypes.data // 4 % 16 :][:size].reshape(shape)

    def batch_size(self, wanted: int, item_bytes: int, model_bytes: int = 0) -> int:
        """How many items, up to `wanted`, fit in half of the memory that the model leaves free."""
        if (needed := model_bytes + 2 * item_bytes) > self.free_bytes:
            raise InputError(
                f"device {self.name}: this model needs {needed / 1e6:,.0f} MB, but only "
                f"{self.free_bytes / 1e6:,.0f} MB are free; use --device cpu, or a smaller model"
            )
        return min(wanted, (self.free_bytes - model_bytes) // max(2 * item_bytes, 1))

    def minibatches(self, rows: np.ndarray, *arrays: np.ndarray) -> Iterator[tuple[Array, ...]]:
        """For each row of `rows`, those rows of each array. A GPU is sent many at a time."""
        arrays = tuple(map(np.ascontiguousarray, arrays))  # or every `take` would copy them whole
        batch_bytes = rows.shape[1] * sum(array[:1].nbytes for array in arrays)
        count = self.batch_size(1 if self.xp is np else 256, batch_bytes)
        for start in range(0, len(rows), count):
            chosen = rows[start : start + count]
            yield from zip(*[self.put(array.take(chosen, axis=0)) for array in arrays], strict=True)


def select(name: str) -> Device:
    """`cpu`, `cuda`, `auto` (a GPU if there is one) or `torch` (the GPU's code on the CPU).

    A process that has selected a GPU cannot fork workers that use one.
    """
    if name not in ("cpu", "cuda", "auto", "torch"):
        raise InputError(f"unknown device {name!r}; use cpu, cuda or auto")
    if name == "cpu" or (name == "auto" and not gpu_count()):
        return Device(np, "cpu")
    import torch

    if name == "torch":
        return Device(torch, "cpu")
    try:  # a GPU can be visible and yet be full, or too old or too new for this build of torch
        square = torch.ones(2, 2, device="cuda")
        (square @ square).sum().item()
    except (RuntimeError, AssertionError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"device cuda: no usable GPU ({cause}); use --device cpu") from None
    torch.cuda.empty_cache()
    return Device(torch, "cuda", torch.cuda.mem_get_info()[0])


def gpu_count() -> int:
    """The GPUs that torch can see. Another process counts them, so this one may still fork."""
    try:
        CDLL("libcuda.so.1")  # no driver, no GPU: that spares the seconds that torch takes to load
    except OSError:
        return 0
    script = "import torch; print(torch.cuda.device_count())"
    return int(subprocess.check_output([sys.executable, "-P", "-c", script]).split()[-1])


def namespace(array: Array) -> Any:
    """The library that `array` belongs to."""
    if isinstance(array, np.ndarray):
        return np
    import torch

    return torch


def to_numpy(array: Array) -> np.ndarray:
    """A copy of `array` in main memory."""
    return np.array(array if namespace(array) is np else array.numpy(force=True))
