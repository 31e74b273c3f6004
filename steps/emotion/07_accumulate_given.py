#!/usr/bin/env python3
"""Baum-Welch statistics under posteriors of your own, and Gaussians that are fitted to them."""

from pathlib import Path

from dbnivec.emotion.statistics import Aligned, write_statistics
from dbnivec.errors import InputError
from dbnivec.kaldi.objects import read_vector
from dbnivec.kaldi.tables import read_matrices, read_posteriors
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.step import option, reads, step, writes


@step()
def main(
    feats: Path = reads_features(),
    posteriors: Path = reads("an ark or scp, with a row for each frame, or for each that is kept"),
    stats: Path = writes("an scp of components x (1 + dimensions): N, then F"),
    vad: Path | None = reads("an scp that says which of all frames FEATS has kept"),
    num_posteriors: int | None = option(None, "their components, for Kaldi's Posterior type"),
) -> None:
    try:
        write_statistics(
            aligned(Table(feats), posteriors, vad, num_posteriors), stats, reestimate=True
        )
    except InputError as error:
        if num_posteriors or "matrix" not in str(error):
            raise
        raise InputError(f"{error}; for Kaldi's Posterior type, give --num-posteriors") from None


def aligned(table: Table, source: Path, vad: Path | None, components: int | None) -> Aligned:
    missing, decisions = set(table), vad and Table(vad, decode=read_vector)
    for key, rows in read_posteriors(source, components) if components else read_matrices(source):
        if key in missing:
            missing.remove(key)
            if not (rows >= 0).all():
                raise InputError(f"{source}: {key}: expected posteriors, found logarithms or NaN")
            if decisions and len(kept := decisions[key]) == len(rows):
                rows = rows[kept != 0]
            yield key, table[key], rows
    if missing:
        raise InputError(f"{source}: lacks {len(missing)} utterances, such as {min(missing)}")
