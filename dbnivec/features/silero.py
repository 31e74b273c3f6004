"""Silero's voice activity network (MIT licence) at 16 kHz, with the weights of its own package.

That package runs it through torch, which takes seconds to import, or through ONNX Runtime, which
sends telemetry unless told not to. So its few layers are written out here.
"""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from safetensors.numpy import load_file

FRAME, CONTEXT = 512, 64  # samples in a frame, and before it
FFT_SIZE, FFT_SHIFT = 256, 128
STRIDES = {"conv1": 1, "conv2": 2, "conv3": 2, "conv4": 1}  # each has a kernel of 3
UNITS = 128  # of the LSTM

State = tuple[np.ndarray, np.ndarray]  # the LSTM's output and its cell


def first_state() -> State:
    return np.zeros(UNITS, np.float32), np.zeros(UNITS, np.float32)


def with_context(frames: np.ndarray) -> np.ndarray:
    """frames x 576, from frames x 512: each after the end of the one before."""
    return sliding_window_view(np.pad(frames.ravel(), (CONTEXT, 0)), CONTEXT + FRAME)[::FRAME]


def probabilities(inputs: np.ndarray, state: State) -> tuple[np.ndarray, State]:
    """Of speech in each frame `with_context`, where full scale is 1; and the state after them."""
    weights = _weights()
    padded = np.concatenate([inputs, inputs[:, -2 : -2 - CONTEXT : -1]], axis=1)
    windows = sliding_window_view(padded, FFT_SIZE, axis=1)[:, ::FFT_SHIFT]
    values = abs(np.fft.rfft(windows * weights["stft_conv.weight"][0, 0]))
    for name, stride in STRIDES.items():
        values = _convolve(values, weights[f"{name}.weight"], stride) + weights[f"{name}.bias"]
        values = np.maximum(values, 0)
    outputs, state = _lstm(values[:, 0], state)
    logits = np.maximum(outputs, 0) @ weights["final_conv.weight"].ravel()
    return _sigmoid(logits + weights["final_conv.bias"]), state


def _convolve(values: np.ndarray, kernel: np.ndarray, stride: int) -> np.ndarray:
    """frames x steps x channels, with a step of zeros at each end."""
    frames, steps, channels = values.shape
    padded = np.zeros((frames, steps + 2, channels), np.float32)
    padded[:, 1:-1] = values
    patches = np.stack([padded[:, tap : tap + steps : stride] for tap in range(3)], axis=-1)
    outputs = patches.reshape(-1, 3 * channels) @ kernel.reshape(len(kernel), -1).T
    return outputs.reshape(frames, -1, len(kernel))


def _lstm(inputs: np.ndarray, state: State) -> tuple[np.ndarray, State]:
    weights, (output, cell), outputs = _weights(), state, []
    biases = weights["lstm_cell.bias_ih"] + weights["lstm_cell.bias_hh"]
    for drive in inputs @ weights["lstm_cell.weight_ih"].T + biases:
        sums = (drive + weights["lstm_cell.weight_hh"] @ output).reshape(4, UNITS)
        gates = _sigmoid(sums)  # input, forget, unused and output
        cell = gates[1] * cell + gates[0] * np.tanh(sums[2])
        outputs.append(output := gates[3] * np.tanh(cell))
    return np.array(outputs), (output, cell)


def _sigmoid(values: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * values)


@cache
def _weights() -> dict[str, np.ndarray]:
    package = find_spec("silero_vad")  # found, but not imported
    assert package and package.origin, "dbnivec depends on silero-vad"
    return load_file(Path(package.origin).with_name("data") / "silero_vad_16k.safetensors")
