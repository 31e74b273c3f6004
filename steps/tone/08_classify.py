#!/usr/bin/env python3
"""Score each syllable's features with an RBF SVM."""

from pathlib import Path

from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.storage import store
from dbnivec.tone.classifier import Classifier
from dbnivec.tone.syllables import side_by_side, write_syllable_scores


@step()
def main(
    features: list[Path] = reads("scps of syllables x features, as in training"),
    svm: Path = reads("final.svm"),
    scores: Path = writes("an scp of tone probabilities, for UTTERANCE-000 and so on"),
    only: Path | None = reads("score only the utterances of this data dir", "utt2spk"),
) -> None:
    classifier, tables = store.load(svm, Classifier), list(map(Table, features))
    keys = read_list(only / "utt2spk") if only else tables[0]
    write_syllable_scores(
        scores, {key: classifier.probabilities(side_by_side(tables, key)) for key in keys}
    )
