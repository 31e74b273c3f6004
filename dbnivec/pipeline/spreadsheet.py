"""A corpus that is listed in a CSV or TSV file, as spreadsheets save them."""

import csv
import io
import itertools
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.files import read_text
from dbnivec.kaldi.datadir import Utterance, wav_entry
from dbnivec.kaldi.lists import refuse
from dbnivec.pipeline.corpus import Corpus

# Headers without case, spaces or punctuation. Where several stand, the earliest here is taken.
SYNONYMS = {
    "path": "path filepath audiopath wavpath audiofile wavfile file filename audio wav 路径 文件",
    "speaker": "speaker speakerid spk spkid actor subject participant clientid talker 说话人",
    "label": "label emotion emotionlabel class category target 标签 情感",
    "text": "text transcript transcription sentence pinyin prompt 文本 拼音",
    "start": "start starttime starts begin onset",
    "end": "end endtime ends stop offset",
    "split": "split set subset partition",
    "id": "id uttid utteranceid",
}
SPLITS = {
    **dict.fromkeys(["train", "training", "dev", "devel", "val", "valid", "validation"], "train"),
    **dict.fromkeys(["test", "testing", "eval", "evaluation"], "test"),
}
NO_VALUE = {"", "n/a", "#n/a", "nan", "null"}
LINES_BEFORE_HEADER = 50

Row = Mapping[str, str]


def read_spreadsheet(path: Path, column: str, encoding: str | None = None) -> Corpus:
    """`column` is `label` or `text`. Refuses with all faulty lines at once."""
    utterances, splits, faults = [], [], []
    rows = dict(_rows(path, ["path", "speaker", column], encoding))
    mark = _decimal_mark(path, rows)
    for number, row in rows.items():
        try:
            utterance, split = _utterance(row, path.parent, column, mark), _split(row)
            utterances.append(replace(utterance, origin=f"{path}:{number}"))
            splits.append(split)
        except ValueError as error:
            faults.append(f"{path}:{number}: {error}")
    utterances = _named(utterances, path.parent, faults)
    refuse(faults if faults or utterances else [f"{path}: has a header but no rows; add some"])
    sets = {
        name: [each for each, split in zip(utterances, splits, strict=True) if split == name]
        for name in ("train", "test")
    }
    return Corpus(path.name, sets["train"], sets["test"] or None)


def _rows(path: Path, needed: list[str], encoding: str | None) -> Iterator[tuple[int, Row]]:
    """The rows below the header, by line number. The delimiter is the one that finds a header."""
    text = read_text(path, encoding)
    missing = needed
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text, ""), delimiter=delimiter, skipinitialspace=True)
        try:
            for header in itertools.islice(reader, LINES_BEFORE_HEADER):
                columns = _columns(header)
                missing = min(missing, [name for name in needed if name not in columns], key=len)
                if missing:
                    continue
                for cells in reader:
                    where = f"{path}:{reader.line_num}"
                    if "".join(cells[len(header) :]).strip():
                        raise InputError(f"{where}: more cells than headers; quote '{delimiter}'")
                    if "".join(cells).strip() and cells != header:
                        cells += [""] * len(header)
                        yield reader.line_num, {k: cells[i].strip() for k, i in columns.items()}
                return
        except csv.Error as error:
            raise InputError(f"{path}:{reader.line_num}: {error}; close the quote") from None
    raise InputError(
        f"{path}: no header names the column {' and '.join(missing)}; "
        f"save it as CSV with the columns {', '.join(needed)}"
    )


def _columns(header: Sequence[str]) -> dict[str, int]:
    plain = [re.sub(r"\(.*\)|[\W_]", "", _folded(cell)) for cell in header]
    return {
        name: plain.index(word)
        for name, words in SYNONYMS.items()
        for word in reversed(words.split())
        if word in plain
    }


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _utterance(row: Row, folder: Path, column: str, mark: str) -> Utterance:
    for name in ("path", "speaker", column):
        if row[name].casefold() in (NO_VALUE if name == "label" else {""}):
            raise ValueError(f"the {name} is empty; fill it in or remove the row")
    spellings = [folder / Path(row["path"]).expanduser(), folder / row["path"].replace("\\", "/")]
    audio = next((each for each in spellings if each.is_file()), None)
    if audio is None:
        raise ValueError(f"there is no file {spellings[0]}; paths count from the list's folder")
    start, end = _seconds(row.get("start") or "0", mark), _seconds(row.get("end") or "-1", mark)
    if start < 0 or (end != -1 and end <= start):
        raise ValueError(f"runs from {start:g} to {end:g} s; it must end after it starts")
    return Utterance(
        id="_".join(row.get("id", "").split()),
        speaker="_".join(unicodedata.normalize("NFC", row["speaker"]).split()),
        wav=wav_entry(Path(os.path.normpath(audio))),
        recording=os.path.normpath(audio),
        start=start,
        end=end,
        label=_folded(row["label"]).removesuffix(".") if column == "label" else None,
        text=" ".join(row["text"].split()) if column == "text" else None,
    )


def _decimal_mark(path: Path, rows: Mapping[int, Row]) -> str:
    """One for the whole file, or 1,200 could be a second or twenty minutes."""
    times = [
        (n, _folded(row.get(name, ""))) for n, row in rows.items() for name in ("start", "end")
    ]
    lines = {marks[-1]: n for n, time in times if (marks := re.findall("[.,]", time))}
    if len(lines) > 1:
        raise InputError(
            f"{path}: times have a decimal point on line {lines['.']} but a comma on line "
            f"{lines[',']}; use one of them, and no thousands separator"
        )
    return next(iter(lines), ".")


def _seconds(cell: str, mark: str) -> float:
    """From 1.5, 1.5 s, 1,200.5 or 0:01.5."""
    digits = re.sub(r"[ .,]", lambda each: "." * (each[0] == mark), _folded(cell).removesuffix("s"))
    if not re.fullmatch(r"-1|(\d+:){0,2}(\d+\.?\d*|\.\d+)(e[+-]?\d\d?)?", digits):
        raise ValueError(f"{cell!r} is not a time; write seconds, such as 1.25")
    return sum(float(part) * 60**place for place, part in enumerate(reversed(digits.split(":"))))


def _split(row: Row) -> str:
    if (split := _folded(row.get("split", "train"))) not in SPLITS:
        raise ValueError(f"the split is {row['split']!r}; write train, dev or test")
    return SPLITS[split]


def _named(utterances: Sequence[Utterance], folder: Path, faults: list[str]) -> list[Utterance]:
    """With ids, one spelling of each speaker, and times only if some row has any."""
    spelling = {name.casefold(): name for name in sorted({each.speaker for each in utterances})}
    stems = Counter(Path(str(path)).stem for path in {each.recording for each in utterances})
    segmented = any((each.start, each.end) != (0, -1) for each in utterances)
    named, seen = [], dict[object, Utterance]()
    for each in utterances:
        audio, speaker = Path(str(each.recording)), spelling[each.speaker.casefold()]
        name = audio.stem if stems[audio.stem] == 1 else os.path.relpath(audio, folder)
        recording = re.sub(r"[\s/]", "_", name)
        times = f"-{round(1000 * (each.start or 0)):08d}" * segmented
        each = replace(each, id=each.id or f"{speaker}-{recording}{times}", speaker=speaker)
        for key in (each.id, (audio, each.start, each.end)):
            if (first := seen.setdefault(key, each)) is not each:
                faults.append(f"{each.origin}: repeats the audio or id of {first.origin}; keep one")
                break
        whole = replace(each, recording=None, start=None, end=None)
        named.append(replace(each, recording=recording) if segmented else whole)
    return named
