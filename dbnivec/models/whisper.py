"""The first layers of a Whisper encoder, on unpadded audio.

The same pass runs on numpy, with 8-bit weights that fit inside a bundle, and on torch.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.models.convnets.layers import layer_norm
from dbnivec.models.device import Array, namespace
from dbnivec.models.layers import sigmoid

WINDOW, SHIFT = 400, 160  # samples at 16 kHz
CHUNK = 160_000  # longer audio runs in equal parts, since attention grows with the square
LEAST_SAMPLES = 1600


@dataclass(frozen=True)
class Affine:
    steps: np.ndarray  # outputs x inputs, in 8 bits
    step_sizes: np.ndarray  # one for each output
    biases: np.ndarray

    @classmethod
    def rounded(cls, weights: np.ndarray, biases: np.ndarray) -> "Affine":
        sizes = abs(weights).max(1, initial=1e-12) / 127
        return cls(np.rint(weights / sizes[:, None]).astype(np.int8), sizes, biases)

    @cached_property
    def weights(self) -> np.ndarray:
        return self.steps * self.step_sizes[:, None]

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        values = rows @ self.weights.T
        values += self.biases
        return values

    def with_gelu(self, rows: np.ndarray) -> np.ndarray:
        """Hendrycks and Gimpel's approximation, since numpy has no erf."""
        values = self(rows)
        gates = 0.0713548 * values
        gates *= values
        gates += 1.5957692
        gates *= values
        values *= sigmoid(gates)
        return values


@dataclass(frozen=True)
class Block:
    """A transformer layer. The gains and biases of its layer norms are folded into what follows."""

    queries_keys_values: Affine
    attention_output: Affine
    feed_forward: Affine
    feed_forward_output: Affine | None  # the last block needs none


@dataclass(frozen=True)
class Whisper:
    mel_filters: np.ndarray  # frequencies x bands
    convolutions: tuple[Affine, ...]  # over three frames; the second halves the rate
    blocks: tuple[Block, ...]
    heads: int
    first_read: int  # what lies before this block is not reported
    version: Literal[1] = 1  # of all else in this module

    def embedding(self, wave: np.ndarray) -> np.ndarray:
        """Means and deviations over time of the feed-forward units. Full scale is 1, at 16 kHz."""
        wave = np.pad(wave.astype(np.float32), (0, max(0, LEAST_SAMPLES - len(wave))))
        chunks = np.array_split(wave, math.ceil(len(wave) / CHUNK))
        return np.mean([self._statistics(chunk) for chunk in chunks], axis=0)

    def _statistics(self, wave: np.ndarray) -> np.ndarray:
        layers = self.feed_forward_layers(wave)
        return np.concatenate([x for _, units in layers for x in (units.mean(0), units.std(0))])

    def feed_forward_layers(
        self, wave: np.ndarray, put: Callable[[np.ndarray], Array] = np.asarray
    ) -> Iterator[tuple[Array, Array]]:
        """Of each block that is read, that layer's inputs and its units, with a row for each 20 ms.

        `put` carries an array to where the weights are.
        """
        states = put(self._log_mels(wave))
        for stride, convolution in enumerate(self.convolutions, 1):
            states = convolution.with_gelu(_with_neighbours(states, stride))
        states = states + put(_positions(*states.shape))
        for number, block in enumerate(self.blocks):
            attended = _attention(block.queries_keys_values(layer_norm(states)), self.heads)
            states += block.attention_output(attended)
            inputs = layer_norm(states)
            units = block.feed_forward.with_gelu(inputs)
            if number >= self.first_read:
                yield inputs, units
            if block.feed_forward_output:
                states += block.feed_forward_output(units)

    def _log_mels(self, wave: np.ndarray) -> np.ndarray:
        """frames x bands, on Whisper's scale: 80 dB below the peak is the floor."""
        frames = sliding_window_view(np.pad(wave, WINDOW // 2, "reflect"), WINDOW)[::SHIFT][:-1]
        power = abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1].astype(np.float32))) ** 2
        logs = np.log10(np.maximum(power @ self.mel_filters, 1e-10))
        return np.maximum(logs, logs.max() - 8) / 4 + 1


def _with_neighbours(rows: Array, stride: int) -> Array:
    """What a convolution of three taps sees."""
    xp = namespace(rows)
    padded = xp.concatenate([0 * rows[:1], rows, 0 * rows[:1]])
    taps = xp.stack([padded[tap : tap + len(rows) : stride] for tap in range(3)], -1)
    return taps.reshape(len(taps), -1)


def _attention(projected: Array, heads: int) -> Array:
    steps, xp = len(projected), namespace(projected)
    queries, keys, values = xp.moveaxis(projected.reshape(1, steps, 3, heads, -1), (2, 1), (0, 3))
    if xp is np:
        odds = keys @ (queries.mT / math.sqrt(keys.shape[-1]))  # sums are quickest down columns
        odds -= odds.max(-2, keepdims=True)
        np.exp(odds.clip(-40, 0, out=odds), out=odds)
        attended = odds.mT @ values / odds.sum(-2)[..., None]
    else:
        attended = xp.nn.functional.scaled_dot_product_attention(queries, keys, values)
    return attended.swapaxes(1, 2).reshape(steps, -1)


def _positions(steps: int, width: int) -> np.ndarray:
    angles = np.outer(np.arange(steps), np.geomspace(1, 1e-4, width // 2)).astype(np.float32)
    return np.hstack([np.sin(angles), np.cos(angles)])


def _mel_filters(bands: int) -> np.ndarray:
    """Triangles of equal area up to 8 kHz, on Slaney's scale: linear to 1 kHz, which is 15 mel."""
    mels = np.linspace(0, 15 + 27 * np.log(8) / np.log(6.4), bands + 2)
    corners = 1000 * np.where(mels < 15, mels / 15, 6.4 ** ((mels - 15) / 27))
    hertz, threes = np.linspace(0, 8000, WINDOW // 2 + 1), sliding_window_view(corners, 3)
    triangles = [np.interp(hertz, own, [0, 2 / np.ptp(own), 0]) for own in threes]
    return np.column_stack(triangles).astype(np.float32)


def from_checkpoint(
    tensor: Callable[[str], np.ndarray],
    heads: int,
    read: range,
    affine: Callable[[np.ndarray, np.ndarray], Any] = Affine.rounded,
) -> Whisper:
    """As far as the layers to `read`. `tensor` gives one of the encoder's by transformers' name.

    `affine` makes a layer, which works like an Affine, from its weights and biases.
    """

    def layer(*names: str, norm: str = "") -> Affine:
        weights = [tensor(f"{name}.weight") for name in names]
        biases = np.hstack(
            [
                np.zeros(len(own), np.float32)
                if name.endswith("k_proj")
                else tensor(f"{name}.bias")
                for name, own in zip(names, weights, strict=True)
            ]
        )
        matrix = np.vstack(weights).reshape(len(biases), -1)
        if norm:
            biases += matrix @ tensor(f"{norm}.bias")
            matrix *= tensor(f"{norm}.weight")
        return affine(matrix, biases)

    def block(name: str, is_last: bool) -> Block:
        attention = f"{name}.self_attn"
        return Block(
            layer(*(f"{attention}.{each}_proj" for each in "qkv"), norm=f"{attention}_layer_norm"),
            layer(f"{attention}.out_proj"),
            layer(f"{name}.fc1", norm=f"{name}.final_layer_norm"),
            None if is_last else layer(f"{name}.fc2"),
        )

    return Whisper(
        _mel_filters(tensor("conv1.weight").shape[1]),
        (layer("conv1"), layer("conv2")),
        tuple(block(f"layers.{number}", number == read[-1]) for number in range(read.stop)),
        heads,
        read.start,
    )
