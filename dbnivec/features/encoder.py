"""An utterance as the mean activities of the middle layers of a Hugging Face speech encoder.

Each utterance runs alone and unpadded, so its features never depend on other utterances.
"""

import math
import os
import threading
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.errors import InputError
from dbnivec.settings import setting

CHUNK_SAMPLES = 30 * SAMPLE_RATE  # all that Whisper has positions for
LEAST_SAMPLES = SAMPLE_RATE // 10  # shorter input would not get through the convolutions
# The second matrix of a layer's feed-forward block, in Whisper and in wav2vec 2.0 and its kin.
FEED_FORWARD_OUTPUTS = ("fc2", "feed_forward.output_dense")

_ONE_AT_A_TIME = threading.Lock()  # an Encoder's hooks write to a list that threads would share


@dataclass(frozen=True)
class EncoderSettings:
    model: str = setting("openai/whisper-small", "a Whisper or wav2vec 2.0-style name or folder")
    start: float = setting(0.25, "the layers to read start at this share of the encoder's depth")
    stop: float = setting(0.67, "and stop at this one; later layers are not run")
    precision: str = setting(
        "auto",
        "of matrix products; auto is bfloat16 where the CPU has it",
        choices=("auto", "float32", "bfloat16"),
    )

    def __post_init__(self) -> None:
        if not self.start < self.stop <= 1:
            raise InputError("encoder.stop must be above encoder.start, and at most 1")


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
    wave = np.pad(samples / FULL_SCALE, (0, max(0, LEAST_SAMPLES - len(samples))))
    chunks = np.array_split(wave.astype(np.float32), math.ceil(len(wave) / CHUNK_SAMPLES))
    with _ONE_AT_A_TIME:
        return np.mean([_encoder(settings, device).run(chunk) for chunk in chunks], axis=0)


class Encoder:
    def __init__(self, settings: EncoderSettings, device: str) -> None:
        import torch

        self.preprocess, model = load_model(settings.model)
        self.is_whisper = model.config.model_type == "whisper"
        self.model, self.device = (model.encoder if self.is_whisper else model).to(device), device
        layers, depth = model.encoder.layers, len(model.encoder.layers)
        del layers[max(1, round(settings.stop * depth)) :]
        self.means: list[Any] = []
        for layer in layers[min(round(settings.start * depth), len(layers) - 1) :]:
            _feed_forward_output(layer, settings.model).register_forward_pre_hook(self._record_mean)

        native = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
        self.bfloat16 = native if settings.precision == "auto" else settings.precision == "bfloat16"
        for part in layers.modules():
            if self.bfloat16 and isinstance(part, torch.nn.Linear):
                part.bfloat16()  # or autocast would convert the weights for every utterance

    def _record_mean(self, _: Any, inputs: Any) -> None:
        self.means.append(inputs[0][0].float().mean(0))

    def run(self, wave: np.ndarray) -> np.ndarray:
        import torch

        inputs = self.preprocess(
            wave, sampling_rate=SAMPLE_RATE, padding="longest", return_tensors="pt"
        )[self.preprocess.model_input_names[0]].to(self.device)
        self.means.clear()
        with torch.inference_mode(), torch.autocast(self.device, torch.bfloat16, self.bfloat16):
            if self.is_whisper:
                _run_unpadded_whisper(self.model, inputs)
            else:
                self.model(inputs)
        return torch.cat(self.means).cpu().numpy()


_encoder = cache(Encoder)


def _feed_forward_output(layer: Any, name: str) -> Any:
    for path, part in layer.named_modules():
        if path in FEED_FORWARD_OUTPUTS:
            return part
    raise InputError(f"{name}: its layers are not like Whisper's or wav2vec 2.0's; choose another")


def _run_unpadded_whisper(encoder: Any, log_mels: Any) -> None:
    """The encoder's own forward pass insists on 30 s of input, mostly padding."""
    from torch.nn.functional import gelu

    states = gelu(encoder.conv2(gelu(encoder.conv1(log_mels)))).mT
    states = (states + encoder.embed_positions.weight[: states.shape[1]]).contiguous()
    for layer in encoder.layers:
        states = layer(states, None)


def load_model(name: str) -> tuple[Any, Any]:
    """The model's preprocessor and the model. Neither pickles nor a repository's code are run."""
    require_extra()
    import torch
    import transformers
    from safetensors import SafetensorError

    # Or, for a model with only pickled weights, transformers asks a service to open a pull request.
    os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "true"
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        preprocess = transformers.AutoFeatureExtractor.from_pretrained(
            name, trust_remote_code=False
        )
        model = transformers.AutoModel.from_pretrained(
            name, use_safetensors=True, trust_remote_code=False, dtype=torch.float32
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(
            f"{name}: cannot be loaded ({str(error).splitlines()[0]}); set encoder.model to the "
            "name or folder of a speech encoder with safetensors weights"
        ) from None
    if not hasattr(getattr(model, "encoder", None), "layers"):
        raise InputError(f"{name}: is not a Whisper or wav2vec 2.0-style model; choose another")
    return preprocess, model
