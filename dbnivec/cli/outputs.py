"""Writing a file for each input into a user's folder, where nothing may be overwritten."""

import os
import re
import unicodedata
from collections.abc import Callable, Iterable
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryDirectory

from dbnivec.cli.inputs import short_name
from dbnivec.cli.streaming import warn
from dbnivec.kaldi.datadir import Utterance

MAX_STEM_BYTES = 230  # a name may have 255


class Outputs:
    """Gives each utterance a stem that no other has, even on a disk that ignores case."""

    def __init__(self, utterances: Iterable[Utterance]) -> None:
        wanted = {each: _as_stem(short_name(each)) for each in utterances}
        self._stems: dict[Utterance, str] = {}
        self._taken: set[str] = set()
        for each, stem in wanted.items():  # first, so that x.2.wav keeps its own name
            self._claim(each, stem)
        numbers = {_folded(stem): count(2) for stem in wanted.values()}
        for each, stem in wanted.items():
            while each not in self._stems:
                self._claim(each, f"{stem}.{next(numbers[_folded(stem)])}")

    def _claim(self, utterance: Utterance, stem: str) -> None:
        if _folded(stem) not in self._taken:
            self._taken.add(_folded(stem))
            self._stems[utterance] = stem

    def stem(self, utterance: Utterance) -> str:
        return self._stems[utterance]

    def save(
        self, utterance: Utterance, folder: Path, suffix: str, write: Callable[[Path], None]
    ) -> None:
        """Keep what `write` makes: as `x`, or `x.new` if `x` holds something else."""
        with TemporaryDirectory() as scratch:
            draft = Path(scratch) / f"draft{suffix}"
            write(draft)
            content = draft.read_bytes()
        folder.mkdir(parents=True, exist_ok=True)
        stem = self._stems[utterance]
        spares = (f"{stem}.new{number if number > 1 else ''}" for number in count(1))
        stems = chain([stem], (each for each in spares if _folded(each) not in self._taken))
        for each in stems:
            path = folder / (each + suffix)
            if _made_or_same(path, content):
                break
        if each != stem:
            warn(f"{utterance.id}: is in {path}, since {stem}{suffix} holds something else")
        elif stem != short_name(utterance):
            warn(f"{utterance.id}: is in {path}")


def _made_or_same(path: Path, content: bytes) -> bool:
    try:
        file = path.open("xb")
    except FileExistsError:
        return path.is_file() and path.read_bytes() == content
    try:
        with file:
            file.write(content)
    except BaseException:
        path.unlink()
        raise
    return True


def _as_stem(name: str) -> str:
    name = re.sub(r"[/\0]", "_", name)[:MAX_STEM_BYTES]
    while len(os.fsencode(name)) > MAX_STEM_BYTES:
        name = name[:-1]
    return name


def _folded(stem: str) -> str:
    return unicodedata.normalize("NFD", stem).casefold()
