"""Copies of some utterances, under the same ids: in rooms, in noise, down lines and codecs."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from dbnivec import audio
from dbnivec.features.degradation import degraded
from dbnivec.kaldi.datadir import read_waves, wav_entry
from dbnivec.pipeline.data import AUDIO_LISTS, read_utterances, reads_audio, write_lists
from dbnivec.pipeline.step import SEED, option, reads, step, writes

NOISE = "noise/esc10"  # the benchmark's is noise/ambience


@step()
def main(
    data: Path = reads_audio(),
    copies: Path = writes("a data dir", *AUDIO_LISTS, "spk2utt", "wav/*.wav"),
    corpus: Path | None = reads(f"holds {NOISE}", files=lambda p: audio.find_audio(p / NOISE)),
    every: int = option(3, "one utterance in so many is copied"),
    seed: int = SEED,
) -> None:
    noises = [audio.load(path) for path in audio.find_audio((corpus or Path()) / NOISE)]
    rng, listed = np.random.default_rng(seed), []
    (copies / "wav").mkdir(parents=True, exist_ok=True)
    for number, (each, samples) in enumerate(read_waves(read_utterances(data)[::every])):
        path = (copies / f"wav/{number}.wav").resolve()
        path.write_bytes(audio.encode_wav(degraded(samples, noises, rng), audio.SAMPLE_RATE))
        listed.append(replace(each, wav=wav_entry(path)))
    write_lists(copies, listed)
