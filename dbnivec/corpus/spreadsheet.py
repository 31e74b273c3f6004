"""A corpus that is listed in a CSV or TSV file or a workbook, a row for each utterance."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from dbnivec.corpus.cells import WORKBOOKS, Cells, read_cells
from dbnivec.corpus.headers import TIMES, find_columns, resembles, time_of
from dbnivec.corpus.listing import Corpus, tidied, usage_remarks
from dbnivec.corpus.spellings import SPLITS, folded, is_missing, one_spelling
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance, wav_entry
from dbnivec.kaldi.lists import refuse

SUFFIXES = (".csv", ".tsv", *WORKBOOKS)

Row = Mapping[str, str]  # by the usual names of the columns


def read_spreadsheet(
    path: Path, column: str | None, encoding: str | None = None, *, need_speakers: bool = True
) -> Corpus:
    """`column` is what each row must give: `label`, `text`, or None for nothing but a path.

    Without a speaker column, each utterance is its own speaker, as in Kaldi. Refuses with all
    faulty lines at once.
    """
    needed = ["path", *["speaker"] * bool(column and need_speakers), *filter(None, [column])]
    cells = read_cells(path, needed, encoding)
    header, columns = cells.header, find_columns(cells.header)
    for name in {"label": ["text", "pinyin"], "text": ["label"], None: ["split", "fold"]}[column]:
        columns.pop(name, None)
    further = _further_columns(path, cells, columns, trains=column is not None)
    rows = {n: {name: row[i] for name, i in columns.items()} for n, row in cells.rows.items()}
    units = {name: time[1] for name, i in columns.items() if (time := time_of(header[i]))}
    mark = _decimal_mark(path, rows)
    utterances, tested, faults = {}, set(), []
    for number, row in rows.items():
        try:
            _check_filled(row, needed)
            times = {k: _seconds(row[k], mark, unit) for k, unit in units.items() if row[k]}
            tested |= {number} if _split(row) == "test" else set()
            utterances[number] = _utterance(row, path.parent, _span(times), f"{path}:{number}")
        except (ValueError, OSError) as error:
            faults.append(f"{path}:{number}: {error}")
    named = dict(zip(utterances, _named([*utterances.values()], path.parent, faults), strict=True))
    refuse(faults if faults or named else [f"{path}: has a header but no rows; add some"])

    def by_id(index: int) -> dict[str, str]:
        values = {each.id: " ".join(cells.rows[n][index].split()) for n, each in named.items()}
        return {key: value for key, value in values.items() if not is_missing(value)}

    used = {i: name for name, i in columns.items() if name != "session"}
    corpus = Corpus(
        path.name,
        [each for number, each in named.items() if number not in tested],
        [each for number, each in named.items() if number in tested] or None,
        folds=by_id(columns["fold"]) if "fold" in columns else {},
        columns={name: by_id(index) for name, index in further.items()},
        remarks=usage_remarks(path, [_as(header[i], used[i]) for i in sorted(used)], [*further]),
    )
    return tidied(corpus, column)


def _as(cell: str, name: str) -> str:
    return name if folded(cell) == name else f"{cell} (as {name})"


def _further_columns(
    path: Path, cells: Cells, columns: Mapping[str, int], trains: bool
) -> dict[str, int]:
    """The places of the other columns that hold anything. Refuses one that may have to be used."""
    cures, times = {}, columns.keys() & TIMES
    if len(times) < 2:
        cures["time"] = "give start and end (or duration), in seconds"
    if trains and not columns.keys() & {"split", "fold"}:
        cures |= {"split": "call it split, and write train or test", "fold": "call it fold"}
    further = {"session": columns["session"]} if "session" in columns else {}
    for index, cell in enumerate(cells.header):
        values = {row[index] for row in cells.rows.values()}
        if index not in columns.values() and any(values):
            if (kind := resembles(cell, values, beside_time=bool(times))) in cures:
                raise InputError(
                    f"{path}: the column {cell!r} looks like a {kind} but is not understood; "
                    f"{cures[kind]}, or else remove it"
                )
            name = " ".join(cell.split())
            further[name if name and name not in further else f"column {index + 1}"] = index
    return further


def _check_filled(row: Row, needed: Sequence[str]) -> None:
    for name in needed:
        if not (_transcript(row) if name == "text" else row[name]):
            raise ValueError(f"the {name} is empty; fill it in or remove the row")
    if "speaker" in needed and is_missing(row["speaker"]):
        raise ValueError(f"the speaker {row['speaker']!r} stands for no value; name the speaker")


def _transcript(row: Row) -> str:
    """Pinyin says what was spoken, where characters leave it open."""
    text = row.get("text", "") if is_missing(row.get("pinyin", "")) else row["pinyin"]
    return " ".join(text.split())


def _utterance(row: Row, folder: Path, span: tuple[float, float], origin: str) -> Utterance:
    written = re.sub("^~/", lambda _: f"{Path.home()}/", row["path"].replace("\\", "/"))
    spellings = [written, row["path"], *(unicodedata.normalize(f, written) for f in ("NFC", "NFD"))]
    audio = next((folder / each for each in spellings if (folder / each).is_file()), None)
    if audio is None:
        raise ValueError(f"there is no file {folder / written}; paths count from the list's folder")
    label = folded(row.get("label", ""))
    return Utterance(
        id="_".join(row.get("id", "").split()),
        speaker="_".join(unicodedata.normalize("NFC", row.get("speaker", "")).split()),
        wav=wav_entry(Path(os.path.normpath(audio))),
        recording=os.path.normpath(audio),
        start=span[0],
        end=span[1],
        label=label.removesuffix(".") if label else None,
        text=_transcript(row) or None,
        origin=origin,
    )


def _decimal_mark(path: Path, rows: Mapping[int, Row]) -> str:
    """One for the whole file, or 1,200 could be a second or twenty minutes."""
    times = [(n, folded(row.get(name, ""))) for n, row in rows.items() for name in TIMES]
    lines = {marks[-1]: n for n, time in times if (marks := re.findall(r"[.,](?=\d)", time))}
    if len(lines) > 1:
        raise InputError(
            f"{path}: times have a decimal point on line {lines['.']} but a comma on line "
            f"{lines[',']}; use one of them, and no thousands separator"
        )
    return next(iter(lines), ".")


def _seconds(cell: str, mark: str, unit: float) -> float:
    """From 1.5, 1.5 s, 250 ms, 1,200.5 or 0:01.5. As in Kaldi, -1 is the end of the file."""
    digits = re.sub(r"[ .,]", lambda each: "." * (each[0] == mark), folded(cell))
    number = r"(-1\.?0*|(?:\d+:){0,2}(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d\d?)?)"
    if not (match := re.fullmatch(number + "(ms|毫秒)?(s|sec|秒)?", digits)):
        raise ValueError(f"{cell!r} is not a time; write seconds, such as 1.25")
    unit = 0.001 if match[2] else 1 if match[3] or ":" in digits else unit
    if unit < 1 and re.fullmatch(r"[1-9]\d{,2}\.\d{3}", match[1]):
        raise ValueError(f"{cell!r} could be thousands or a fraction; write whole milliseconds")
    value = sum(float(part) * 60**place for place, part in enumerate(match[1].split(":")[::-1]))
    return -1.0 if value == -1 else round(value * unit, 9)


def _span(times: Mapping[str, float]) -> tuple[float, float]:
    start, end = times.get("start", 0.0), times.get("end", -1.0)
    if times.get("duration", -1) != -1:
        end = round(start + times["duration"], 9)
    if start < 0 or (end != -1 and end <= start):
        raise ValueError(f"runs from {start:g} to {end:g} s; it must end after it starts")
    return start, end


def _split(row: Row) -> str:
    if (split := folded(row.get("split", "train"))) not in SPLITS:
        raise ValueError(f"the split is {row['split']!r}; write train, dev or test")
    return SPLITS[split]


def _named(utterances: Sequence[Utterance], folder: Path, faults: list[str]) -> list[Utterance]:
    """With ids, and with times only if some row has any."""
    spelling = one_spelling(each.speaker for each in utterances)
    stems = Counter(Path(str(path)).stem for path in {each.recording for each in utterances})
    segmented = any((each.start, each.end) != (0, -1) for each in utterances)
    named, seen = [], dict[object, Utterance]()
    for each in utterances:
        audio = Path(str(each.recording))
        name = audio.stem if stems[audio.stem] == 1 else os.path.relpath(audio, folder)
        recording = re.sub(r"[\s/]", "_", name)
        speaker = f"{spelling[each.speaker]}-" * bool(each.speaker)
        times = f"-{round(1000 * (each.start or 0)):08d}" * segmented
        key = each.id or f"{speaker}{recording}{times}"
        each = replace(each, id=key, speaker=each.speaker or key)
        for mark in (each.id, (audio, each.start, each.end)):
            if (first := seen.setdefault(mark, each)) is not each:
                faults.append(f"{each.origin}: repeats the audio or id of {first.origin}; keep one")
                break
        whole = replace(each, recording=None, start=None, end=None)
        named.append(replace(each, recording=recording) if segmented else whole)
    return named
