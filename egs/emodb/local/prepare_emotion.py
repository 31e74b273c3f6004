"""EmoDB. `03a01Fa` is speaker 03, text a01, emotion F, take a."""

import os
from pathlib import Path

from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance, note_on_coding
from dbnivec.pipeline.download import download_zip
from dbnivec.pipeline.experiment import Experiment

URL = os.environ.get("EMODB_URL", "https://zenodo.org/record/7447302/files/emodb.zip")
EMOTIONS = {
    "W": "angry",
    "L": "bored",
    "E": "disgusted",
    "A": "fearful",
    "F": "happy",
    "T": "sad",
    "N": "neutral",
}


def get_corpus(exp: Experiment) -> Path:
    return download_zip(URL, exp.work / "downloads" / "emodb")


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    files = audio_by_stem(folder, r"(\d\d)[ab]\d\d([WLEAFTN])[a-z]", "03a01Fa.wav")
    utterances = [named_utterance(path, name[1], label=EMOTIONS[name[2]]) for name, path in files]
    return Corpus("EmoDB", utterances, note=note_on_coding(utterances))
