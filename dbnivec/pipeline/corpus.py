"""What a recipe's `local/prepare_<paper>.py` hands to stage 1, and helpers for writing one."""

import argparse
import hashlib
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from dbnivec.audio import find_audio
from dbnivec.corpus.listing import Corpus
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance, wav_entry

__all__ = ["Corpus", "audio_by_stem", "existing_path", "named_utterance", "note_on_coding"]

_CODING = re.compile(
    r"[-_ .]?(audio|video|flash|flv|wavs?|flac|mp3|mp4|m4a|ogg|opus|(8|16|44|48)k(hz)?)", re.I
)


def existing_path(text: str) -> str:
    """The type of an option that names a file or folder."""
    path = Path(text).expanduser()
    if not path.exists():
        raise argparse.ArgumentTypeError(f"there is no file or folder {text}")
    return str(path.resolve())


def audio_by_stem(folder: Path, pattern: str, example: str) -> Iterator[tuple[re.Match, Path]]:
    """The audio files whose stems match. Of several copies of a recording, one serves."""
    by_stem = defaultdict(list)
    for path in find_audio(folder):
        by_stem[path.stem].append(path)
    matches = [match for stem in sorted(by_stem) if (match := re.fullmatch(pattern, stem))]
    if not matches:
        raise InputError(
            f"{folder}: no audio file below it is named like {example}; check --corpus"
        )
    for match in matches:
        for path in sorted(_recordings(by_stem[match.string])):
            yield match, path


def _recordings(namesakes: list[Path]) -> list[Path]:
    """Without links, other codings and identical copies. The least nested and lossy one stays."""
    kept = sorted(namesakes, key=lambda p: (len(p.parts), p.suffix != ".wav", p.suffix != ".flac"))
    for identity in (Path.resolve, _folder_without_coding, _content):
        if len(kept) > 1:
            first = {identity(path): path for path in reversed(kept)}
            kept = sorted(first.values(), key=kept.index)
    return kept


def _folder_without_coding(path: Path) -> tuple[str, ...]:
    """The same for AudioWAV/s1/, AudioMP3/s1/ and wav_16k/s1/."""
    return tuple(filter(None, (_CODING.sub("", part) for part in path.parent.parts)))


def _content(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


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
