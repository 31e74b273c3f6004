"""AISHELL-1, whose transcripts are characters, and AISHELL-3, which has pinyin as pronounced."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance, note_on_coding
from dbnivec.pipeline.experiment import Experiment


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    if lists := sorted(folder.glob("**/transcript/aishell_transcript*.txt")):
        return _aishell1(lists[-1].parents[1], read_list(lists[-1], exp.options["encoding"]))
    if lists := sorted(folder.glob("**/content.txt")):
        lines = [read_list(path, exp.options["encoding"]).items() for path in lists]
        return _aishell3(folder, {Path(name).stem: text for each in lines for name, text in each})
    raise InputError(
        f"{folder}: holds neither AISHELL-1's transcript/aishell_transcript_v0.8.txt nor "
        "AISHELL-3's train/content.txt; check --corpus"
    )


def _aishell1(folder: Path, texts: Mapping[str, str]) -> Corpus:
    """The spaces between its words are no pauses, and must not stop tone sandhi."""
    example = "wav/train/S0002/BAC009S0002W0122.wav (unpack the archives in wav/)"
    files = [(name[1], path) for name, path in audio_by_stem(folder, r"\w+(S\d+)W\d+", example)]
    texts = {key: "".join(text.split()) for key, text in texts.items()}
    train = _transcribed((each for each in files if each[1].parents[1].name != "test"), texts)
    test = _transcribed((each for each in files if each[1].parents[1].name == "test"), texts)
    return Corpus("AISHELL-1", train, test or None, _untranscribed(files, texts))


def _aishell3(folder: Path, texts: Mapping[str, str]) -> Corpus:
    """Its train and test sets share speakers, so they are pooled and dealt into speaker folds."""
    named = audio_by_stem(folder, r"(SSB\d{4})\d{4}", "SSB01390001.wav")
    files = [(name[1], path) for name, path in named]
    utterances = _transcribed(files, texts)
    return Corpus(
        "AISHELL-3", utterances, None, _untranscribed(files, texts), note_on_coding(utterances)
    )


def _transcribed(files: Iterable[tuple[str, Path]], texts: Mapping[str, str]) -> list[Utterance]:
    found = [(speaker, path) for speaker, path in files if path.stem in texts]
    return [named_utterance(path, speaker, text=texts[path.stem]) for speaker, path in found]


def _untranscribed(files: Iterable[tuple[str, Path]], texts: Mapping[str, str]) -> dict[str, str]:
    return {path.stem: "no transcript" for _, path in files if path.stem not in texts}
