#!/usr/bin/env python3
"""List the syllables that are tested, each with its tone, its neighbours' tones and its times."""

from collections import defaultdict
from pathlib import Path

from dbnivec.evaluation.predictions import write_items
from dbnivec.kaldi.lists import read_lines
from dbnivec.pipeline.data import AUDIO_LISTS
from dbnivec.pipeline.items import CORPUS, UTT2FOLD, utterance_columns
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
    of_utterance, times = utterance_columns(list(texts), data, utt2fold, corpus), defaultdict(list)
    for line in read_lines(ctm) if ctm else []:
        start, duration = map(float, line.value.split()[1:3])
        times[line.key].append((start, start + duration))
    columns = defaultdict[str, list[object]](list)
    for number, (key, text) in enumerate(texts.items()):
        tones, offset = (
            ["", *(each.tone for each in text), ""],
            float(of_utterance["start"][number] or 0),
        )
        for index, syllable in enumerate(text):
            row = {"id": syllable_id(key, index), "reference": syllable.tone}
            row |= {name: values[number] for name, values in of_utterance.items()}
            row |= {
                "syllable": syllable.base,
                "previous tone": tones[index],
                "next tone": tones[index + 2],
            }
            if ctm:
                row["start"], row["end"] = (round(offset + time, 4) for time in times[key][index])
            for name, value in row.items():
                columns[name].append(value)
    write_items(items, columns)
