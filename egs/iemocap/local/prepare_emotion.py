"""IEMOCAP, as Xia and Liu use it: four classes by majority vote, with excited counted as happy."""

import argparse
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance
from dbnivec.pipeline.experiment import Experiment

EMOTIONS = {"ang": "angry", "hap": "happy", "exc": "happy", "neu": "neutral", "sad": "sad"}
EXPECTED = {"angry": 1103, "happy": 1636, "neutral": 1708, "sad": 1084}
# In Ses03F_impro09_M042 the man speaks: the F belongs to the dialog.
STEM = r"(Ses\d\d)[FM]_\w+_([FM])\d+"


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument_group("IEMOCAP").add_argument(
        "--dialogs",
        choices=["all", "improvised"],
        default="all",
        help="improvised leaves out the scripted ones (default: %(default)s)",
    )


def get_corpus(exp: Experiment) -> Path:
    raise InputError(
        "IEMOCAP is licensed: request it at https://sail.usc.edu/iemocap/ and give its folder as "
        "--corpus. To try the system now, run egs/emodb/run.sh, whose corpus is free."
    )


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    labels = dict(_labels(folder, exp.options["encoding"]))
    if not labels:
        raise InputError(f"{folder}: no labels in Session*/dialog/EmoEvaluation/; check --corpus")
    found = list(audio_by_stem(folder, STEM, "Ses01F_impro01_F000.wav"))
    utterances = [
        named_utterance(path, name[1] + name[2], label=labels[path.stem])
        for name, path in found
        if path.stem in labels
    ]
    absent = sorted(labels.keys() - {path.stem for _, path in found})
    counts, note = dict(sorted(Counter(each.label for each in utterances).items())), ""
    if counts != EXPECTED:
        note = f"This copy has {len(utterances):,} utterances, not the paper's 5,531."
        print(f"warning: expected {EXPECTED}, found {counts}; going on", file=sys.stderr)
    if exp.options["dialogs"] == "improvised":
        utterances = [each for each in utterances if "_impro" in each.id]
        absent = [key for key in absent if "_impro" in key]
        note = f"Only the improvised dialogs are used, where the paper has all. {note}".strip()
    return Corpus(
        "IEMOCAP",
        utterances,
        skipped=dict.fromkeys(absent, "no audio"),
        note=note,
        columns={"session": {each.id: each.speaker[len("Ses0")] for each in utterances}},
    )


def _labels(folder: Path, encoding: str | None) -> Iterator[tuple[str, str]]:
    """The subfolders of EmoEvaluation hold single raters' opinions, and are passed over."""
    for path in sorted(folder.glob("**/Session[1-5]/dialog/EmoEvaluation/Ses*.txt")):
        for key, label in re.findall(r"^\[.*?\]\s+(\S+)\s+(\S+)", read_text(path, encoding), re.M):
            if label in EMOTIONS:
                yield key, EMOTIONS[label]
