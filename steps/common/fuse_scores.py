#!/usr/bin/env python3
"""Decision-level fusion: the mean of several systems' class probabilities."""

from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.pipeline.archives import read_vector_table
from dbnivec.pipeline.scores import read_scores, scored_classes, write_scores
from dbnivec.pipeline.step import reads, step, writes


@step(light=True)
def main(
    members: list[Path] = reads("each system's scores.scp, for the same items"),
    scores: Path = writes("the fused scores"),
) -> None:
    classes = sorted(scored_classes(members))
    tables = [read_scores(scp, classes) if classes else read_vector_table(scp) for scp in members]
    keys, first = tables[0]
    for scp, (own_keys, own) in zip(members, tables, strict=True):
        if own_keys != keys or own.shape != first.shape:
            raise InputError(f"{scp}: scores other items than {members[0]}; fuse like with like")
        if own.size and not (own.min() >= 0 and abs(own.sum(1) - 1).max() < 0.01):
            raise InputError(f"{scp}: only probabilities can be fused; make each row sum to 1")
    write_scores(scores, keys, np.mean([own for _, own in tables], axis=0), classes)
