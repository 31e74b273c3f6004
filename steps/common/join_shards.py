#!/usr/bin/env python3
"""List the features of all shards in one scp file."""

from pathlib import Path

from dbnivec.pipeline.extraction import join_shards
from dbnivec.pipeline.step import reads, step, writes


@step(light=True)
def main(
    shards: list[Path] = reads("each shard's scp"),
    feats: Path = writes("the joined scp, which points into their archives"),
) -> None:
    join_shards(shards, feats)
