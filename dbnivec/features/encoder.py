"""The middle layers of a Hugging Face speech encoder, for the systems `pretrained`.

Each utterance runs alone and unpadded, so its features never depend on other utterances.
"""

import json
import math
import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.errors import InputError
from dbnivec.models import whisper
from dbnivec.models.device import Array
from dbnivec.settings import setting

CHUNK_SAMPLES = 30 * SAMPLE_RATE  # all that Whisper has positions for
STEP_SECONDS = 0.02
WEIGHT_FILES = ("model.safetensors", "model-*.safetensors")  # whole, or in shards

# From a wave, the inputs and the units of each chosen layer's feed-forward block: steps x width.
Encoder = Callable[[np.ndarray], Iterable[tuple[Array, Array]]]

_ONE_AT_A_TIME = threading.Lock()  # an encoder is loaded once, and its hooks write to one list


@dataclass(frozen=True)
class EncoderSettings:
    model: str = setting("openai/whisper-small", "a Whisper or wav2vec 2.0-style name or folder")
    start: float = setting(0.25, "the layers to read start at this share of the encoder's depth")
    stop: float = setting(0.67, "and stop at this one; later layers are not run")
    precision: str = setting(
        "auto",
        "of matrix products; auto is the quickest of 8 bits, 16 and 32 that the CPU has",
        choices=("auto", "float32", "bfloat16"),
    )

    def __post_init__(self) -> None:
        if not self.start < self.stop <= 1:
            raise InputError("encoder.stop must be above encoder.start, and at most 1")

    def located(self) -> "EncoderSettings":
        """For a bundle, which may be used from another folder."""
        is_folder = Path(self.model).is_dir()
        return replace(self, model=str(Path(self.model).resolve())) if is_folder else self

    def layers(self, depth: int) -> range:
        stop = max(1, round(self.stop * depth))
        return range(min(round(self.start * depth), stop - 1), stop)


def has_extra() -> bool:
    return find_spec("transformers") is not None


def require_extra() -> None:
    if not has_extra():
        raise InputError(
            "`pretrained` and `emotion-large` need transformers; pip install 'dbnivec[pretrained]'"
        )


def embedding(samples: np.ndarray, settings: EncoderSettings, device: str = "cpu") -> np.ndarray:
    """The mean over time of each unit inside the chosen layers' feed-forward blocks.

    `samples` are at 16 kHz and on the 16-bit scale. Long recordings run in equal chunks.
    """
    wave = _wave(samples)
    chunks = np.array_split(wave, math.ceil(len(wave) / CHUNK_SAMPLES))
    with _running(settings, device) as run:
        means = [[_floats(units).mean(0) for _, units in run(chunk)] for chunk in chunks]
    return np.mean([np.hstack(each) for each in means], axis=0)


def frame_states(samples: np.ndarray, settings: EncoderSettings, device: str = "cpu") -> np.ndarray:
    """steps x layers x width: what enters those blocks, for at most CHUNK_SAMPLES."""
    with _running(settings, device) as run:
        return np.stack([_floats(inputs) for inputs, _ in run(_wave(samples))], axis=1)


def _floats(values: Array) -> np.ndarray:
    return values if isinstance(values, np.ndarray) else values.float().numpy(force=True)


def _wave(samples: np.ndarray) -> np.ndarray:
    padding = max(0, whisper.LEAST_SAMPLES - len(samples))  # to get through the convolutions
    return np.pad(samples / FULL_SCALE, (0, padding)).astype(np.float32)


@contextmanager
def _running(settings: EncoderSettings, device: str) -> Iterator[Encoder]:
    require_extra()
    import torch

    with _ONE_AT_A_TIME, torch.inference_mode():
        yield _encoder(settings, device)


@cache
def _encoder(settings: EncoderSettings, device: str) -> Encoder:
    import torch

    from dbnivec.models.linear import FloatLinear, IntegerLinear

    has = torch.cpu.get_capabilities() if device == "cpu" and settings.precision == "auto" else {}
    halved = settings.precision == "bfloat16" or has.get("avx512_bf16", False)
    dtype = torch.bfloat16 if halved else torch.float32
    with _loading(settings.model):
        if (config := _config(settings.model)).get("model_type") != "whisper":
            return _wav2vec2(settings, dtype, device)
    layers = settings.layers(config["encoder_layers"])
    if has.get("avx512_vnni") or has.get("avx_vnni"):
        return load_whisper(settings.model, layers, IntegerLinear).feed_forward_layers
    model = load_whisper(settings.model, layers, partial(FloatLinear, dtype=dtype, device=device))
    return partial(model.feed_forward_layers, put=partial(torch.tensor, device=device))


def load_whisper(
    name: str, layers: range, affine: Callable[..., Any] = whisper.Affine.rounded
) -> whisper.Whisper:
    """A tensor at a time, since transformers would take seconds and the whole file's memory."""
    from safetensors import safe_open

    def tensor(key: str) -> np.ndarray:
        for path in files:
            with safe_open(path, "pt") as file:
                for found in {f"encoder.{key}", f"model.encoder.{key}"} & set(file.keys()):
                    return file.get_tensor(found).float().numpy().copy()
        raise ValueError(f"it lacks {key}")

    with _loading(name):
        folder = _folder(name, *WEIGHT_FILES)
        files = [path for pattern in WEIGHT_FILES for path in folder.glob(pattern)]
        heads = _config(name)["encoder_attention_heads"]
        return whisper.from_checkpoint(tensor, heads, layers, affine)


@cache
def _config(name: str) -> dict[str, Any]:
    return json.loads((_folder(name, "config.json") / "config.json").read_bytes())


def _folder(name: str, *patterns: str) -> Path:
    """`name` itself, or where those files of it are kept after a download from the model hub."""
    if Path(name).is_dir():
        return Path(name)
    from huggingface_hub import snapshot_download, utils

    utils.disable_progress_bars()
    return Path(snapshot_download(name, allow_patterns=list(patterns)))


def _wav2vec2(settings: EncoderSettings, dtype: Any, device: str) -> Encoder:
    """Or one of its kin, through transformers. Neither pickles nor a repository's code are run."""
    import torch
    import transformers

    # Or, for a model with only pickled weights, transformers asks a service to open a pull request.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    name = settings.model
    preprocess = transformers.AutoFeatureExtractor.from_pretrained(name, trust_remote_code=False)
    model = transformers.AutoModel.from_pretrained(
        name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
    ).to(device)
    seen: list[Array] = []
    try:
        layers = model.encoder.layers
        chosen = settings.layers(len(layers))
        del layers[chosen.stop :]
        for block in (layer.feed_forward for layer in layers[chosen.start :]):
            for part in block.intermediate_dense, block.output_dense:
                part.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0][0]))
    except AttributeError:
        raise ValueError("it is not like Whisper or wav2vec 2.0") from None
    for part in layers.modules():
        if isinstance(part, torch.nn.Linear):
            part.to(dtype)  # or autocast would convert the weights for every utterance

    def run(wave: np.ndarray) -> list[tuple[Array, Array]]:
        inputs = preprocess(wave, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        seen.clear()
        with torch.autocast(device, torch.bfloat16, dtype == torch.bfloat16):
            model(inputs[preprocess.model_input_names[0]].to(device))
        return list(zip(seen[::2], seen[1::2], strict=True))

    return run


@contextmanager
def _loading(name: str) -> Iterator[None]:
    from safetensors import SafetensorError

    try:
        yield
    except (OSError, ValueError, KeyError, SafetensorError) as error:
        raise InputError(
            f"{name}: cannot be loaded ({str(error).splitlines()[0]}); set encoder.model to the "
            "name or folder of a speech encoder with safetensors weights"
        ) from None
