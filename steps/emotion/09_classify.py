#!/usr/bin/env python3
"""Score each utterance's vector with a linear SVM."""

from pathlib import Path

from dbnivec.emotion.classifier import Classifier
from dbnivec.errors import InputError
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.archives import read_vector_table
from dbnivec.pipeline.scores import write_scores
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage import store


@step(light=True)
def main(
    vectors: Path = reads("an scp of vectors"),
    svm: Path = reads("final.svm"),
    scores: Path = writes("an scp of class probabilities"),
    only: Path | None = reads("score only the utterances of this data dir", "utt2spk"),
) -> None:
    classifier = store.load(svm, Classifier)
    keys, rows = read_vector_table(vectors, sorted(read_list(only / "utt2spk")) if only else None)
    if keys and rows.shape[1] != (dim := classifier.svm.weights.shape[1]):
        raise InputError(f"{vectors}: has {rows.shape[1]} dimensions, but {svm} takes {dim}")
    write_scores(scores, keys, classifier.probabilities(rows) if keys else [], classifier.classes)
