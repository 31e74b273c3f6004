"""The first layers of a Whisper encoder in numpy, with 8-bit weights, to fit inside a bundle."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dbnivec.models.convnets.layers import layer_norm
from dbnivec.models.layers import softmax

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
        return rows @ self.weights.T + self.biases


@dataclass(frozen=True)
class Block:
    """A transformer layer. The gains and biases of its layer norms are folded into what follows."""

    queries_keys_values: Affine
    attention_output: Affine
    feed_forward: Affine
    feed_forward_output: Affine | None  # the last block needs none


@dataclass(frozen=True)
class SmallEncoder:
    mel_filters: np.ndarray  # frequencies x bands
    convolutions: tuple[Affine, ...]  # over three frames; the second halves the rate
    blocks: tuple[Block, ...]
    heads: int
    first_read: int  # the embedding is from this block on
    version: Literal[1] = 1  # of all else in this module

    def embedding(self, wave: np.ndarray) -> np.ndarray:
        """Means and deviations over time of the feed-forward units. Full scale is 1, at 16 kHz."""
        wave = np.pad(wave.astype(np.float32), (0, max(0, LEAST_SAMPLES - len(wave))))
        chunks = np.array_split(wave, math.ceil(len(wave) / CHUNK))
        return np.mean([self._run(chunk) for chunk in chunks], axis=0)

    def _run(self, wave: np.ndarray) -> np.ndarray:
        states, statistics = self._log_mels(wave), []
        for stride, convolution in enumerate(self.convolutions, 1):
            patches = sliding_window_view(np.pad(states, ((1, 1), (0, 0))), 3, axis=0)[::stride]
            states = _gelu(convolution(patches.reshape(len(patches), -1)))
        states += _positions(*states.shape)
        for number, block in enumerate(self.blocks):
            attended = _attention(block.queries_keys_values(layer_norm(states)), self.heads)
            states += block.attention_output(attended)
            units = _gelu(block.feed_forward(layer_norm(states)))
            if number >= self.first_read:
                statistics += [units.mean(0), units.std(0)]
            if block.feed_forward_output:
                states += block.feed_forward_output(units)
        return np.concatenate(statistics)

    def _log_mels(self, wave: np.ndarray) -> np.ndarray:
        """frames x bands, on Whisper's scale: 80 dB below the peak is the floor."""
        frames = sliding_window_view(np.pad(wave, WINDOW // 2, "reflect"), WINDOW)[::SHIFT][:-1]
        power = abs(np.fft.rfft(frames * np.hanning(WINDOW + 1)[:-1].astype(np.float32))) ** 2
        logs = np.log10(np.maximum(power @ self.mel_filters, 1e-10))
        return np.maximum(logs, logs.max() - 8) / 4 + 1


def _attention(projected: np.ndarray, heads: int) -> np.ndarray:
    queries, keys, values = projected.reshape(len(projected), 3, heads, -1).transpose(1, 2, 0, 3)
    attended = softmax(queries @ keys.mT / math.sqrt(keys.shape[-1])) @ values
    return attended.transpose(1, 0, 2).reshape(len(projected), -1)


def _gelu(values: np.ndarray) -> np.ndarray:
    """Hendrycks and Gimpel's approximation, since numpy has no erf."""
    return 0.5 * values * (1 + np.tanh(values * (0.7978846 + 0.0356774 * values * values)))


def _positions(steps: int, width: int) -> np.ndarray:
    angles = np.outer(np.arange(steps), np.geomspace(1, 1e-4, width // 2)).astype(np.float32)
    return np.hstack([np.sin(angles), np.cos(angles)])


def shrink(preprocessor: Any, encoder: Any, layers: int, first_read: int) -> SmallEncoder:
    """From the feature extractor and the encoder of a Whisper model, as transformers loads them."""

    def array(tensor: Any) -> np.ndarray:
        return tensor.detach().numpy().astype(np.float32)

    def affine(*parts: Any, norm: Any = None) -> Affine:
        weights = np.vstack([array(part.weight.flatten(1)) for part in parts])
        biases = np.hstack([array(x.weight[:, 0] * 0 if x.bias is None else x.bias) for x in parts])
        if norm:
            weights, biases = weights * array(norm.weight), biases + weights @ array(norm.bias)
        return Affine.rounded(weights, biases)

    def block(layer: Any, is_last: bool) -> Block:
        own = layer.self_attn
        return Block(
            affine(own.q_proj, own.k_proj, own.v_proj, norm=layer.self_attn_layer_norm),
            affine(own.out_proj),
            affine(layer.fc1, norm=layer.final_layer_norm),
            None if is_last else affine(layer.fc2),
        )

    kept = list(encoder.layers[:layers])
    return SmallEncoder(
        preprocessor.mel_filters.astype(np.float32),
        (affine(encoder.conv1), affine(encoder.conv2)),
        tuple(block(layer, layer is kept[-1]) for layer in kept),
        encoder.config.encoder_attention_heads,
        first_read,
    )
