#!/usr/bin/env python3
"""List a corpus of emotions as Kaldi data dirs, and deal its speakers into folds."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dbnivec.corpus.folds import ALWAYS_TRAIN, EVERYTHING
from dbnivec.corpus.listing import Corpus
from dbnivec.emotion.settings import Settings
from dbnivec.errors import InputError
from dbnivec.pipeline import prepare
from dbnivec.pipeline.step import ENCODING, configured, step


def corpus_record(folds: str | None, **arguments: Any) -> dict[str, str]:
    return prepare.corpus_digest(listed_corpus(**arguments))


@step(light=True, fingerprint=corpus_record)
def main(
    data: Path = prepare.DATA,
    exp: Path = prepare.EXP,
    corpus: Path | None = prepare.CORPUS,
    test_corpus: Path | None = prepare.TEST_CORPUS,
    folds: str | None = prepare.FOLDS,
    local: Path | None = prepare.LOCAL,
    local_options: str = prepare.LOCAL_OPTIONS,
    encoding: str | None = ENCODING,
    classes: tuple[str, ...] = configured(Settings),
    given_features: bool = configured(Settings),
) -> None:
    found = listed_corpus(
        classes,
        given_features,
        data=data,
        exp=exp,
        corpus=corpus,
        test_corpus=test_corpus,
        local=local,
        local_options=local_options,
        encoding=encoding,
    )
    utt2fold = prepare.folds_of(found, folds)
    check_folds(found, utt2fold)
    prepare.write_corpus(found, utt2fold, data, exp)


def listed_corpus(classes: tuple[str, ...], given_features: bool, **where: Any) -> Corpus:
    """With the setting's `classes`, and with --test-corpus those that both corpora have."""
    corpus = prepare.find_corpus("label", **where, classes=classes, given_features=given_features)
    known = {str(each.label) for each in corpus.utterances}
    wanted = {name for name in known if name.casefold() in map(str.casefold, classes)}
    if len(wanted) < len(set(classes)):
        raise InputError(
            f"the setting classes is {list(classes)}, but {corpus.name} has "
            f"{', '.join(sorted(known))}; choose among those"
        )
    if where["test_corpus"]:
        wanted = (wanted or known) & {str(each.label) for each in corpus.test or []}
        if len(wanted) < 2:
            raise InputError(f"{corpus.name}: they share {len(wanted)} class(es); name them alike")
    corpus = corpus.with_utterances(
        [u for u in corpus.everything if not wanted or u.label in wanted]
    )
    if given_features and all(each.feats for each in corpus.everything):
        return corpus
    return prepare.without_features(corpus)


def check_folds(corpus: Corpus, utt2fold: Mapping[str, str]) -> None:
    for fold in sorted(set(utt2fold.values()) - {ALWAYS_TRAIN}) or [EVERYTHING]:
        counts = Counter(each.label for each in corpus.everything if utt2fold[each.id] != fold)
        if len(counts) < 2:
            raise InputError(
                f"{corpus.name}: {fold} would train on one class, {dict(counts)}; "
                "add speakers who have the other classes"
            )
