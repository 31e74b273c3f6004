#!/usr/bin/env python3
"""List the utterances that are tested, each with its reference, fold and speaker."""

from pathlib import Path

from dbnivec.evaluation.predictions import write_items
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.data import AUDIO_LISTS, column
from dbnivec.pipeline.items import CORPUS, UTT2FOLD, tested_utterances
from dbnivec.pipeline.step import reads, step, writes


@step(light=True)
def main(
    data: Path = reads("a data dir", "utt2label", *AUDIO_LISTS),
    tested: list[Path] = reads("any lists of the ids to test, such as their features' scp"),
    items: Path = writes("items.tsv"),
    utt2fold: Path | None = UTT2FOLD,
    corpus: Path | None = CORPUS,
) -> None:
    keys = sorted({key for path in tested for key in read_list(path)})
    columns = tested_utterances(keys, data, utt2fold, corpus)
    write_items(items, columns | {"reference": column(data / "utt2label", keys)})
