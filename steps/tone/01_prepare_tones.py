#!/usr/bin/env python3
"""List a corpus of Mandarin speech as Kaldi data dirs, and deal its speakers into folds."""

from pathlib import Path
from typing import Any

from dbnivec.pipeline import prepare
from dbnivec.pipeline.step import ENCODING, configured, step
from dbnivec.tone.settings import Settings


def corpus_record(folds: str | None, **where: Any) -> dict[str, str]:
    return prepare.corpus_digest(prepare.find_corpus("text", **where))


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
    tones: str = configured(Settings),
) -> None:
    found = prepare.find_corpus(
        "text",
        data=data,
        exp=exp,
        corpus=corpus,
        test_corpus=test_corpus,
        local=local,
        local_options=local_options,
        encoding=encoding,
        tones=tones,
    )
    prepare.write_corpus(prepare.without_features(found), prepare.folds_of(found, folds), data, exp)
