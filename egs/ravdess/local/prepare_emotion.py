"""RAVDESS. In `03-01-EE-II-SS-RR-NN`, 03-01 is spoken audio, EE the emotion and NN the actor."""

from pathlib import Path

from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance, note_on_coding
from dbnivec.pipeline.experiment import Experiment

EMOTIONS = ["neutral", "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised"]


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    files = audio_by_stem(folder, r"03-01-(0[1-8])(?:-\d\d){3}-(\d\d)", "03-01-05-01-02-01-12.wav")
    utterances = [
        named_utterance(path, f"Actor_{name[2]}", label=EMOTIONS[int(name[1]) - 1])
        for name, path in files
    ]
    return Corpus("RAVDESS", utterances, note=note_on_coding(utterances))
