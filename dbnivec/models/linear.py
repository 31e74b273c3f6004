"""Affine layers on torch, for inference. Both work like `whisper.Affine`."""

import numpy as np
import torch

from dbnivec.models.whisper import Affine

OUTLIER = 12.0  # activities are mostly below this, but in a few steps some reach hundreds
ROWS = 16  # oneDNN compiles and keeps a kernel for every shape, so rows come in multiples of this


class FloatLinear:
    def __init__(
        self, weights: np.ndarray, biases: np.ndarray, dtype: torch.dtype, device: str
    ) -> None:
        self.weights, self.biases = (torch.tensor(x).to(device, dtype) for x in (weights, biases))

    def __call__(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(rows.to(self.weights.dtype), self.weights, self.biases)

    def with_gelu(self, rows: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.gelu(self(rows))


class IntegerLinear:
    """oneDNN's product of 8-bit numbers, which needs VNNI. From and to numpy's arrays."""

    def __init__(self, weights: np.ndarray, biases: np.ndarray) -> None:
        rounded = Affine.rounded(weights, biases)
        self.steps = torch.ops.onednn.qlinear_prepack(torch.from_numpy(rounded.steps), None)
        self.step_sizes, self.biases = torch.tensor(rounded.step_sizes), torch.tensor(biases)
        self.zeros = torch.zeros(len(weights), dtype=torch.int64)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        if (peak := rows.max()) < OUTLIER:
            return self._product(rows, peak, self.biases)
        peaks = rows.max(1, keepdims=True, initial=3)  # so each row gets a scale of its own
        return self._product(rows / peaks, 1, None) * peaks + self.biases.numpy()

    def with_gelu(self, rows: np.ndarray) -> np.ndarray:
        return self._product(rows, rows.max(), self.biases, "gelu")

    def _product(
        self, rows: np.ndarray, peak: float, biases: torch.Tensor | None, activation: str = "none"
    ) -> np.ndarray:
        """`rows` are rounded to 255 levels, of which one is 0."""
        depth = max(0.0, -float(rows.min()))
        size = (max(float(peak), 1e-6) + depth) / 254
        zero = int(depth / size) + 1
        levels = rows * (1 / size)
        levels += zero + 0.49
        padded = np.zeros((len(rows) + -len(rows) % ROWS, rows.shape[1]), np.uint8)
        padded[: len(rows)] = levels
        inputs = torch.from_numpy(padded), size, zero
        weights = self.steps, self.step_sizes, self.zeros, biases
        outputs = 1.0, 0, torch.float32, activation, (), "none"
        return torch.ops.onednn.qlinear_pointwise(*inputs, *weights, *outputs).numpy()[: len(rows)]
