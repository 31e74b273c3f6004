"""Four emotion corpora and plain reading as one corpus. A speaker's name starts with its corpus."""

import csv
from dataclasses import replace
from pathlib import Path

from dbnivec.cli.new import ROOT
from dbnivec.corpus.spreadsheet import read_spreadsheet
from dbnivec.emotion.everyday import READING
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline.corpus import Corpus, named_utterance
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.step import load_script

CLASSES = ("angry", "disgusted", "fearful", "happy", "neutral", "sad")
CORPORA = ("cremad", "emodb", "banglaser", "indowave")


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    utterances, folds = [], {}
    for name in CORPORA:
        for each in _emotions(folder / name, exp).utterances:
            if each.label in CLASSES:
                key = f"{name}-{each.id}"
                utterances.append(replace(each, id=key, speaker=f"{name}-{each.speaker}"))
                folds[key] = f"-{name}"
    reading = _reading(folder / "commonvoice_world")
    languages = sorted({each.speaker for each in reading})
    folds |= {each.id: f"-{READING}{languages.index(each.speaker) % 2 + 1}" for each in reading}
    return Corpus("+".join(CORPORA), utterances + reading, folds=folds)


def _emotions(folder: Path, exp: Experiment) -> Corpus:
    script = ROOT / "egs" / folder.name / "local/prepare_emotion.py"
    if script.exists():
        return load_script(str(script))["list_corpus"](folder, exp)
    return read_spreadsheet(folder / "labels.csv", "label", None)


def _reading(folder: Path) -> list[Utterance]:
    """Each reader's first clip. Its language stands as its speaker, so that folds keep it whole."""
    with (folder / "list.csv").open(encoding="utf-8-sig", newline="") as file:
        firsts = {row["speaker"]: row for row in reversed(list(csv.DictReader(file)))}
    return [
        named_utterance(folder / row["path"], f"{READING}-{row['language']}", label="neutral")
        for row in firsts.values()
    ]
