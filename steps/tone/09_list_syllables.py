#!/usr/bin/env python3
"""List the syllables that are tested, each with its tone, its neighbours' tones and its times."""

from collections import defaultdict
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.evaluation.items import SyllableItem, syllable_items
from dbnivec.evaluation.predictions import write_items
from dbnivec.kaldi.lists import read_lines
from dbnivec.pipeline.data import AUDIO_LISTS
from dbnivec.pipeline.items import CORPUS, UTT2FOLD, tested_utterances
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.tone.syllables import read_labels, syllable_id


@step(light=True)
def main(
    data: Path = reads("a data dir", *AUDIO_LISTS),
    labels: list[Path] = reads("the test labels: lines such as `utt1 ni2 hao3`"),
    items: Path = writes("items.tsv"),
    ctm: Path | None = reads("syllables.ctm, for each syllable's times in its recording"),
    utt2fold: Path | None = UTT2FOLD,
    corpus: Path | None = CORPUS,
) -> None:
    texts = dict(sorted(item for path in labels for item in read_labels(path).items()))
    times = defaultdict(list)
    for line in read_lines(ctm) if ctm else []:
        start, duration = map(float, line.value.split()[1:3])
        times[line.key].append((start, start + duration))

    def syllables(key: str) -> list[SyllableItem]:
        spans = times[key] if ctm else [(None, None)] * len(texts[key])
        if len(spans) != len(texts[key]):
            raise InputError(
                f"{ctm}: {key} has {len(spans)} syllables, and its labels {len(texts[key])}; "
                "align those labels"
            )
        tones = [each.tone for each in texts[key] if each.tone is not None]
        if len(tones) < len(spans):
            raise InputError(f"the labels of {key} lack a tone; write each syllable like ni2")
        return [
            SyllableItem(syllable_id(key, index), each.base, tones[index], *spans[index])
            for index, each in enumerate(texts[key])
        ]

    utterances = tested_utterances(list(texts), data, utt2fold, corpus)
    write_items(items, syllable_items(utterances, map(syllables, texts)))
