"""Common Voice: {train,dev,test}.tsv give each file of clips/ a speaker and a sentence."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline.corpus import Corpus, audio_by_stem, named_utterance
from dbnivec.pipeline.experiment import Experiment

COLUMNS = ("client_id", "path", "sentence")
SPEAKER_DIGITS = 16  # of a client id's 128


def list_corpus(folder: Path, exp: Experiment) -> Corpus:
    root = next((each.parent for each in sorted(folder.glob("**/zh-CN/test.tsv"))), folder)
    files = audio_by_stem(root / "clips", ".+", "clips/common_voice_zh-CN_18524189.mp3")
    clips, skipped = {path.stem: path for _, path in files}, {}

    def listed(name: str) -> Iterator[Utterance]:
        for row in _rows(root / f"{name}.tsv", exp.options["encoding"]):
            speaker, stem = row["client_id"][:SPEAKER_DIGITS], Path(row["path"]).stem
            if stem in clips:
                yield named_utterance(clips[stem], speaker, text=row["sentence"])
            else:
                skipped[f"{speaker}-{stem}"] = "no audio"

    train, test = [*listed("train"), *listed("dev")], list(listed("test"))
    lossier = any(path.suffix == ".opus" for path in clips.values())
    note = "Measured on an Opus copy of the MP3 clips." if lossier else ""
    return Corpus("Common Voice zh-CN", train, test, skipped, note)


def _rows(path: Path, encoding: str | None) -> Iterator[Mapping[str, str]]:
    """Quotes are plain characters here."""
    if not path.is_file():
        raise InputError(
            f"{path}: is missing; give as --corpus the folder with clips/ and the TSVs"
        )
    lines = read_text(path, encoding).split("\n")
    rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
    for row in rows:
        if any(row.get(name) is None for name in COLUMNS):
            raise InputError(
                f"{path}:{rows.line_num}: needs {', '.join(COLUMNS)}; restore the file"
            )
        yield row
