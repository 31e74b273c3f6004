"""The encoder of `pretrained` against the same layers in ONNX Runtime, in 32 bits and in 8."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks.harness import Agreement, Bench, Row
from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.features.encoder import EncoderSettings, embedding
from dbnivec.kaldi.datadir import read_data_dir, read_waves

EVERY = 100  # of the workload's files: four minutes of audio at full size
SETTINGS = EncoderSettings()


class MeanUnits(torch.nn.Module):
    """transformers' own layers, from log mel energies to the embedding."""

    def __init__(self) -> None:
        super().__init__()
        whisper = transformers.AutoModel.from_pretrained(
            SETTINGS.model, attn_implementation="eager"
        )
        self.encoder, self.means = whisper.encoder, []
        self.read = SETTINGS.layers(len(self.encoder.layers))
        for layer in self.encoder.layers[self.read.start : self.read.stop]:
            layer.fc2.register_forward_pre_hook(lambda _, x: self.means.append(x[0][0].mean(0)))

    def forward(self, log_mels: torch.Tensor) -> torch.Tensor:
        encoder, gelu = self.encoder, torch.nn.functional.gelu
        self.means.clear()
        states = gelu(encoder.conv2(gelu(encoder.conv1(log_mels)))).transpose(1, 2)
        states = states + encoder.embed_positions.weight[: states.shape[1]]
        for layer in encoder.layers[: self.read.stop]:
            states = layer(states, None)
        return torch.cat(self.means)


def export(whole: Path, rounded: Path) -> None:
    from onnxruntime.quantization import quantize_dynamic

    shapes = {"input_names": ["mels"], "dynamic_axes": {"mels": {2: "frames"}}}
    torch.onnx.export(MeanUnits().eval(), (torch.zeros(1, 80, 200),), whole, dynamo=False, **shapes)
    quantize_dynamic(whole, rounded, op_types_to_quantize=["MatMul"], per_channel=True)


def run(bench: Bench) -> Iterator[Row]:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    files = {bits: bench.work.parent / f"whisper{bits}.onnx" for bits in (32, 8)}
    if not files[8].exists():
        export(*files.values())
    waves = [wave for _, wave in read_waves(read_data_dir(bench.data())[::EVERY])]
    preprocess = transformers.AutoFeatureExtractor.from_pretrained(SETTINGS.model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1

    def through(session: onnxruntime.InferenceSession, wave: np.ndarray) -> np.ndarray:
        found = preprocess(wave / FULL_SCALE, sampling_rate=SAMPLE_RATE, padding="longest")
        return session.run(None, {"mels": np.float32(found["input_features"])})[0]

    embedding(waves[0], SETTINGS)
    ours, vectors = bench.time(lambda: np.array([embedding(each, SETTINGS) for each in waves]))
    work, exact = f"the encoder on {sum(map(len, waves)) / SAMPLE_RATE:.0f} s of speech", None
    for bits, path in files.items():
        session = onnxruntime.InferenceSession(path, options)
        through(session, waves[0])
        peer, theirs = bench.time(lambda own=session: np.array([through(own, x) for x in waves]))
        exact = theirs if exact is None else exact
        our_error, its_error = ((x - exact).std() / exact.std(0).mean() for x in (vectors, theirs))
        measure = f"error over the spread between utterances, the peer's being {its_error:.2g}:"
        yield Row(
            work, f"ONNX Runtime, {bits} bits", peer, ours, 1, Agreement(measure, our_error, 0.3)
        )
