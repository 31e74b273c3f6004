"""What a recipe's `local/prepare_<paper>.py` hands to stage 1, and helpers for writing one."""

import argparse
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from dbnivec.audio import find_audio
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance, wav_entry


@dataclass(frozen=True)
class Corpus:
    """With `test`, the corpus has its own split and `utterances` are its training set."""

    name: str
    utterances: Sequence[Utterance]
    test: Sequence[Utterance] | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)  # id to reason
    note: str = ""  # said beside the scores, such as that the audio is synthetic


def existing_path(text: str) -> str:
    """The type of an option that names a file or folder."""
    path = Path(text).expanduser()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"there is no file or folder {text}")
    return str(path.resolve())


def audio_by_stem(folder: Path, pattern: str, example: str) -> Iterator[tuple[re.Match, Path]]:
    """The audio files whose stems match. Of several copies of a stem, the least nested serves."""
    paths = sorted(find_audio(folder), key=lambda path: (len(path.parts), path.suffix != ".wav"))
    found = {path.stem: path for path in reversed(paths) if re.fullmatch(pattern, path.stem)}
    if not found:
        raise InputError(
            f"{folder}: no audio file below it is named like {example}; check --corpus"
        )
    for stem, path in sorted(found.items()):
        if match := re.fullmatch(pattern, stem):
            yield match, path


def named_utterance(
    path: Path, speaker: str, *, label: str | None = None, text: str | None = None
) -> Utterance:
    """Its id starts with the speaker and ends with the file's stem."""
    key = path.stem if path.stem.startswith(speaker) else f"{speaker}-{path.stem}"
    return Utterance(key, speaker, wav=wav_entry(path), label=label, text=text)


def note_on_coding(utterances: Sequence[Utterance]) -> str:
    """For a corpus that was published lossless."""
    lossy = any(str(each.wav).endswith((".opus", ".ogg", ".mp3")) for each in utterances)
    return "Measured on a copy in a lossy coding." if lossy else ""
