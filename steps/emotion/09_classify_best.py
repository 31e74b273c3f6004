#!/usr/bin/env python3
"""For `best`: score each utterance with the network and both SVMs, and multiply the three."""

from pathlib import Path

from dbnivec.emotion.best import product_of_members, read_best_system
from dbnivec.pipeline.archives import Table, read_vector_table, write_table
from dbnivec.pipeline.data import reads_features
from dbnivec.pipeline.scores import write_scores
from dbnivec.pipeline.step import reads, step, writes


@step()
def main(
    frames: Path = reads_features("the frames of 02_describe_voices.py"),
    functionals: Path = reads("an scp of their functionals"),
    network: Path = reads("final.net"),
    functionals_svm: Path = reads("functionals.svm"),
    supervectors_svm: Path = reads("supervectors.svm"),
    scores: Path = writes("an scp of class probabilities"),
    member_posteriors: Path | None = writes("an scp of 3 x classes: each model's own"),
) -> None:
    system, classes = read_best_system(network, functionals_svm, supervectors_svm)
    table, (keys, vectors) = Table(frames), read_vector_table(functionals)
    members = [system.members(table[key], row)[1] for key, row in zip(keys, vectors, strict=True)]
    products = (product_of_members(each, system.constants) for each in members)
    write_scores(scores, keys, products, classes)
    if member_posteriors:
        write_table(member_posteriors, zip(keys, members, strict=True))
