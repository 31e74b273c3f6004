"""Common Voice without its test set, and lone words and syllables, as one corpus."""

from pathlib import Path

from pypinyin import pinyin

from dbnivec.cli.new import ROOT
from dbnivec.corpus.spreadsheet import read_spreadsheet
from dbnivec.pipeline.corpus import Corpus
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.step import load_script

HELD_OUT = {"chenwang": "-syllables", "yuetan": "-words"}  # each voice's fold


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    script = load_script(str(ROOT / "egs/commonvoice_zh/local/prepare_tone.py"))
    sentences = script["list_corpus"](folder / "commonvoice_zh", exp)
    listed = read_spreadsheet(folder / "mandarin_words/list.csv", "text", None).utterances
    utterances = sentences.utterances + [each for each in listed if _settles_its_tone(each.text)]
    # Some readers of sentences are held out too, for choosing the aligner's thresholds.
    readers = sorted({each.speaker for each in sentences.utterances})[::5]
    held_out = HELD_OUT | dict.fromkeys(readers, "-syllables")
    folds = {each.id: held_out.get(each.speaker, "train") for each in utterances}
    return Corpus("Common Voice zh-CN + mandarin_words", utterances, folds=folds)


def _settles_its_tone(text: str) -> bool:
    """A lone character may have several readings."""
    return len(text) > 1 or len(pinyin(text, heteronym=True)[0]) == 1
