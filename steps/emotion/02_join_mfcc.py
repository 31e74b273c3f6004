#!/usr/bin/env python3
"""List the shards' features in one scp file. If asked, normalise them over each speaker."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from dbnivec.emotion.settings import Settings
from dbnivec.kaldi.datadir import spk2utt
from dbnivec.pipeline.archives import Table, write_table
from dbnivec.pipeline.data import column
from dbnivec.pipeline.extraction import join_shards
from dbnivec.pipeline.step import configured, reads, step, writes


@step(light=True)
def main(
    data: Path = reads("a data dir", "utt2spk"),
    shards: list[Path] = reads("each shard's scp"),
    feats: Path = writes("the joined scp"),
    speaker_normalisation: bool = configured(Settings),
) -> None:
    join_shards(shards, feats)
    if speaker_normalisation:
        write_table(feats, normalised(Table(feats), data))


def normalised(table: Table, data: Path) -> Iterator[tuple[str, np.ndarray]]:
    """Zero mean and unit variance over each speaker's frames."""
    speakers = dict(zip(table, column(data / "utt2spk", table), strict=True))
    for keys in map(str.split, spk2utt(speakers).values()):
        frames = np.concatenate([table[key] for key in keys])
        mean, deviation = frames.mean(0, np.float64), frames.std(0, np.float64)
        scale = np.where(deviation > 0, deviation, 1)
        yield from ((key, ((table[key] - mean) / scale).astype(np.float32)) for key in keys)
