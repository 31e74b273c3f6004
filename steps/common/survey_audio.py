#!/usr/bin/env python3
"""Complete the data dirs with features and durations, and list waveforms that stand twice."""

from pathlib import Path

import numpy as np

from dbnivec.files import format_tsv, write_text
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.pipeline.archives import read_sidecar, write_table
from dbnivec.pipeline.prepare import SETS, data_sets
from dbnivec.pipeline.step import reads, step, writes

LISTS = [f"{name}/{file}" for name in SETS for file in ("feats.scp", "utt2dur")]


@step(light=True)
def main(
    feats: Path = reads("the corpus's features"),
    utt2fold: Path = reads("each utterance's fold"),
    data: Path = writes("feats.scp and utt2dur of each data dir", *LISTS, "empty.scp", "empty.ark"),
    duplicates: Path = writes("a table of the ids that have the same waveform"),
) -> None:
    folds, entries = read_list(utt2fold), read_list(feats)
    facts = read_sidecar(feats).get("utterances", {})
    # A skipped utterance gets an empty matrix, so that the data dir's lists still agree.
    nothing = np.zeros((0, 0), np.float32)
    write_table(data / "empty.scp", ((key, nothing) for key in folds if key not in entries))
    listed = entries | read_list(data / "empty.scp")
    for name, keys in data_sets(folds).items():
        write_list(data / name / "feats.scp", {key: listed[key] for key in keys})
        if keys <= facts.keys():
            write_list(data / name / "utt2dur", {key: str(facts[key]["seconds"]) for key in keys})

    firsts: dict[str, str] = {}
    known = [key for key in entries if key in facts and key in folds]
    pairs = [(firsts.setdefault(facts[key]["source"], key), key) for key in known]
    rows = [(a, b, folds[a], folds[b]) for a, b in pairs if a != b]
    write_text(duplicates, format_tsv([("id", "same_waveform", "fold", "its_fold"), *rows]))
    if twins := [row for row in rows if row[2] != row[3]]:
        print(
            f"  {len(twins)} waveform(s) stand on both sides of a split, such as {twins[0][0]} and "
            f"{twins[0][1]}. No fold trains on one that it tests; see {duplicates}"
        )
