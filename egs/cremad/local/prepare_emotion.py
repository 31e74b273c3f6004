"""CREMA-D. `1001_DFA_ANG_XX` is actor, sentence, emotion and level."""

from pathlib import Path

from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance, note_on_coding
from dbnivec.pipeline.experiment import Experiment

EMOTIONS = {
    "ANG": "angry",
    "DIS": "disgusted",
    "FEA": "fearful",
    "HAP": "happy",
    "NEU": "neutral",
    "SAD": "sad",
}
# Older copies spell one level `X`.
STEM = rf"(\d{{4}})_[A-Z]{{3}}_({'|'.join(EMOTIONS)})_[A-Z]{{1,2}}"


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    folder = folder / "AudioWAV" if (folder / "AudioWAV").is_dir() else folder
    files = audio_by_stem(folder, STEM, "1001_DFA_ANG_XX.wav")
    utterances = [named_utterance(path, name[1], label=EMOTIONS[name[2]]) for name, path in files]
    return Corpus("CREMA-D", utterances, note=note_on_coding(utterances))
