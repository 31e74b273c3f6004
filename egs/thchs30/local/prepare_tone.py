"""THCHS-30. `A11_0` is speaker A11, and data/A11_0.wav.trn has a line of words, then their pinyin.

The pinyin has no third-tone sandhi, so that is added, unless the setting `tones` is `dictionary`.
"""

from collections.abc import Iterator
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance, note_on_coding
from dbnivec.pipeline.experiment import Experiment
from dbnivec.tone.text import spoken_pinyin


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    transcripts = {path.name.split(".")[0]: path for path in folder.glob("**/data/[!.]*.trn")}
    if not transcripts:
        raise InputError(f"{folder}: holds no transcript like data/A11_0.wav.trn; check --corpus")
    root, skipped = min(transcripts.values()).parents[1], {}

    def listed(name: str) -> Iterator[Utterance]:
        for match, path in audio_by_stem(root / name, r"([A-Z]\d+)_\d+", "A11_0.wav"):
            trn = transcripts.get(path.stem)
            lines = read_text(trn, exp.options["encoding"]).splitlines() if trn else []
            try:
                yield named_utterance(path, match[1], text=_pinyin(lines, exp.settings.tones))
            except InputError as reason:
                skipped[path.stem] = str(reason)

    train = [*listed("train"), *(listed("dev") if (root / "dev").is_dir() else [])]
    return Corpus("THCHS-30", train, list(listed("test")), skipped, note_on_coding(train))


def _pinyin(lines: list[str], tones: str) -> str:
    if len(lines) < 2:
        raise InputError("no line of pinyin in data/")
    return spoken_pinyin(lines[0], lines[1]) if tones == "spoken" else lines[1]
