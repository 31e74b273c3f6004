#!/usr/bin/env python3
"""Make each fold's train and test data dirs, and all/train for a model that is exported.

An augmented copy trains only where its source does, and is never tested. No fold trains on a
waveform that it tests, even under another speaker's name.
"""

from dataclasses import replace
from pathlib import Path

from dbnivec.corpus.folds import ALWAYS_TRAIN, EVERYTHING, fold_parts
from dbnivec.files import format_tsv, write_text
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.archives import read_sidecar
from dbnivec.pipeline.data import AUDIO_LISTS, CORPUS_LISTS, read_corpus_lists, write_lists
from dbnivec.pipeline.step import reads, step, writes

LISTS = (*AUDIO_LISTS, "spk2utt", "utt2label", "text")


@step(light=True)
def main(
    data: Path = reads("stage 1's data dir", *CORPUS_LISTS, "utt2uniq"),
    utt2fold: Path = reads("the fold that tests each utterance, or `train` for none"),
    usable: Path = reads("any list of the utterances to keep; its sidecar says why others are not"),
    folds: Path = writes("FOLD/train and FOLD/test", *(f"*/*/{name}" for name in LISTS)),
    skipped: Path = writes("a table of what is left out, and why"),
) -> None:
    utterances = [replace(u, feats=None, vad=None, duration=None) for u in read_corpus_lists(data)]
    fold_of, kept = read_list(utt2fold), read_list(usable)
    utt2uniq = read_list(data / "utt2uniq") if (data / "utt2uniq").exists() else {}
    copies = {key: source for key, source in utt2uniq.items() if key != source}
    if set(fold_of.values()) == {ALWAYS_TRAIN}:
        parts = {(EVERYTHING, "train"): utterances}
    else:
        parts = fold_parts(utterances, fold_of, copies, utt2fold)
    facts = read_sidecar(usable)
    waveforms = {key: each["source"] for key, each in facts.get("utterances", {}).items()}
    for (fold, part), members in parts.items():
        own = [each for each in members if each.id in kept]
        if part == "train":
            tested = {waveforms.get(each.id) for each in parts.get((fold, "test"), [])} - {None}
            own = [u for u in own if waveforms.get(copies.get(u.id, u.id)) not in tested]
        write_lists(folds / fold / part, own)

    why = facts.get("skipped", {})
    reasons = {u.id: why.get(u.id, f"not in {usable.name}") for u in utterances if u.id not in kept}
    reasons |= read_sidecar(utt2fold).get("skipped", {})
    write_text(skipped, format_tsv([("id", "reason"), *sorted(reasons.items())]))
    if reasons:
        print(f"  {len(reasons)} skipped; see {skipped}")
