#!/usr/bin/env python3
"""Split a corpus into small data dirs, for features to be computed in parallel.

Shards follow speakers, never the number of jobs, so that new audio changes one shard, and no
model of the fold that only tests that speaker. A recording stays whole, to be decoded once.
"""

from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

from dbnivec.jobs.fingerprints import digest
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline.data import (
    AUDIO_LISTS,
    CORPUS_LISTS,
    FEATURE_LISTS,
    read_corpus_lists,
    write_lists,
)
from dbnivec.pipeline.step import option, reads, step, writes

LISTS = (*AUDIO_LISTS, *FEATURE_LISTS, "spk2utt")


@step(light=True)
def main(
    data: Path = reads("stage 1's data dir", *CORPUS_LISTS),
    shards: Path = writes("a data dir for each shard", *(f"*/{name}" for name in LISTS)),
    size: int = option(250, "recordings in a shard, at most"),
) -> None:
    recordings = defaultdict(list)
    for each in read_corpus_lists(data):
        recordings[each.wav or each.id].append(replace(each, label=None, text=None))
    members, counts = defaultdict[str, list[Utterance]](list), Counter[str]()
    for segments in recordings.values():
        speaker = segments[0].speaker
        members[f"{digest(speaker)}_{counts[speaker] // max(1, size)}"] += segments
        counts[speaker] += 1
    for name, utterances in members.items():
        write_lists(shards / name, utterances)
