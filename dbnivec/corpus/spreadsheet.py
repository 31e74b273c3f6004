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

_NOT_USED_WITH = {"label": ["text", "pinyin"], "text": ["label"], None: ["split", "fold"]}

Row = Mapping[str, str]  # by the usual names of the columns


def read_spreadsheet(
    path: Path,
    column: str | None,
    encoding: str | None = None,
    *,
    training: bool = True,
    faults: list[str] | None = None,
) -> Corpus:
    """`column` is what the rows are read for: `label`, `text`, or None for nothing but a path.

    Only for `training` must each row name a speaker, give its text, and have its file there.
    Without a speaker, an utterance is its own, as in Kaldi. Faulty lines are refused all at once,
    or else left out and noted in `faults`.
    """
    needed = ["path"]
    if training and column:
        needed += ["speaker", column]
    elif column == "label":
        needed += [column]
    cells = read_cells(path, needed, encoding)
    if not cells.rows:
        raise InputError(f"{path}: has a header but no rows; add some")
    header, columns = cells.header, find_columns(cells.header)
    for name in _NOT_USED_WITH[column]:
        columns.pop(name, None)
    further = _further_columns(path, cells, columns, is_scored=column is not None)
    rows = {n: {name: row[i] for name, i in columns.items()} for n, row in cells.rows.items()}
    units = {name: time[1] for name, i in columns.items() if (time := time_of(header[i]))}
    mark = _decimal_mark(path, rows)
    utterances, tested, problems = {}, set(), []
    for number, row in rows.items():
        try:
            _check_filled(row, needed)
            times = {k: _seconds(row[k], mark, unit) for k, unit in units.items() if row[k]}
            if _split(row) == "test":
                tested.add(number)
            audio = _audio_path(row["path"], path.parent, must_exist=training)
            utterances[number] = _utterance(row, audio, _span(times), f"{path}:{number}")
        except (ValueError, OSError) as error:
            problems.append(f"{path}:{number}: {error}")
    named = _named(utterances, path.parent, problems)
    if faults is None or not named:
        refuse(problems)
    else:
        faults += problems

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
    return tidied(corpus, column if column in needed else None)


def _as(cell: str, name: str) -> str:
    return name if folded(cell) == name else f"{cell} (as {name})"


def _further_columns(
    path: Path, cells: Cells, columns: Mapping[str, int], is_scored: bool
) -> dict[str, int]:
    """The places of the other columns that hold anything. Refuses one that may have to be used."""
    cures, times = {}, columns.keys() & TIMES
    if len(times) < 2:
        cures["time"] = "give start and end (or duration), in seconds"
    if is_scored and not columns.keys() & {"split", "fold"}:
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


def _audio_path(cell: str, folder: Path, must_exist: bool) -> Path:
    """Lists move between Windows, macOS and Linux, which spell one path in different ways."""
    written = re.sub("^~/", lambda _: f"{Path.home()}/", cell.replace("\\", "/"))
    spellings = [written, cell, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD"))]
    found = next((each for each in spellings if (folder / each).is_file()), None)
    if must_exist and not found:
        raise ValueError(f"there is no file {folder / written}; paths count from the list's folder")
    return Path(os.path.normpath(folder / (found or written)))


def _utterance(row: Row, audio: Path, span: tuple[float, float], origin: str) -> Utterance:
    label = folded(row.get("label", ""))
    return Utterance(
        id="_".join(row.get("id", "").split()),
        speaker="_".join(unicodedata.normalize("NFC", row.get("speaker", "")).split()),
        wav=wav_entry(audio),
        recording=str(audio),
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


def _named(by_line: dict[int, Utterance], folder: Path, faults: list[str]) -> dict[int, Utterance]:
    """With ids, with times only if some row has any, and without the rows that repeat another."""
    utterances = by_line.values()
    spelling = one_spelling(each.speaker for each in utterances)
    stems = Counter(Path(str(path)).stem for path in {each.recording for each in utterances})
    segmented = any((each.start, each.end) != (0, -1) for each in utterances)
    named, origins = {}, dict[object, str]()
    for number, each in by_line.items():
        audio = Path(str(each.recording))
        name = audio.stem if stems[audio.stem] == 1 else os.path.relpath(audio, folder)
        recording = re.sub(r"[\s/]", "_", name)
        speaker = f"{spelling[each.speaker]}-" if each.speaker else ""
        start = f"-{round(1000 * (each.start or 0)):08d}" if segmented else ""
        key, stretch = each.id or f"{speaker}{recording}{start}", (audio, each.start, each.end)
        if first := origins.get(key) or origins.get(stretch):
            faults.append(f"{each.origin}: repeats the audio or id of {first}; keep one")
            continue
        origins[key] = origins[stretch] = each.origin
        each = replace(each, id=key, speaker=each.speaker or key, recording=recording)
        named[number] = each if segmented else replace(each, recording=None, start=None, end=None)
    return named
