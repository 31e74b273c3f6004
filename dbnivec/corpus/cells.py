"""The header and rows of a CSV or TSV file or a workbook, as text."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from dbnivec.corpus.headers import find_columns
from dbnivec.errors import InputError
from dbnivec.files import read_text

WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
LINES_BEFORE_HEADER = 50

Lines = Iterator[tuple[int, list[str]]]


class Cells(NamedTuple):
    header: list[str]
    rows: dict[int, list[str]]  # by line number, each as long as the header


def read_cells(path: Path, needed: Sequence[str], encoding: str | None = None) -> Cells:
    """What stands below the first line that names the `needed` columns."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    missing, found = list(needed), {}
    for name, lines in _sheets(path) if is_workbook else _delimited(path, encoding):
        for _, header in itertools.islice(lines, LINES_BEFORE_HEADER):
            columns = find_columns(header)
            absent = [each for each in needed if each not in columns]
            missing = min(missing, absent, key=len)
            if not absent:
                found[name] = header, lines
                break
    if not found:
        raise InputError(
            f"{path}: no header names the column {' and '.join(missing)}; "
            f"start it with the header {','.join(needed)}"
        )
    if is_workbook and len(found) > 1:
        raise InputError(
            f"{path}: the sheets {', '.join(found)} each list recordings; put them on one sheet, "
            "or save the one you mean by itself"
        )
    name = max(found, key=lambda name: len(find_columns(found[name][0])))
    header, lines = found[name]
    return Cells(header, dict(_rows(path, header, lines, name)))


def _rows(path: Path, header: list[str], lines: Lines, delimiter: str) -> Lines:
    for number, cells in lines:
        if any(cells[len(header) :]):
            raise InputError(f"{path}:{number}: more cells than headers; quote '{delimiter}'")
        swallowed = (line for cell in cells for line in cell.splitlines()[1:])
        if any(re.search(rf"\.\w{{3,4}}{re.escape(delimiter)}", line) for line in swallowed):
            raise InputError(f"{path}:{number}: a cell runs on over later rows; close its quote")
        if any(cells) and cells != header:
            yield number, (cells + [""] * len(header))[: len(header)]


def _delimited(path: Path, encoding: str | None) -> Iterator[tuple[str, Lines]]:
    """The file as each delimiter would split it."""
    text = read_text(path, encoding)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # a cell may hold hours of speech

    def lines(delimiter: str) -> Lines:
        reader = csv.reader(io.StringIO(text, ""), delimiter=delimiter, skipinitialspace=True)
        number = 1
        try:
            for cells in reader:
                yield number, _stripped(cells)
                number = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}:{number}: {error}; close the quote") from None

    return ((delimiter, lines(delimiter)) for delimiter in ",;\t|")


def _sheets(path: Path) -> Iterator[tuple[str, Lines]]:
    """The visible sheets. A merged cell's value holds for all its rows."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = path.suffix.lower() != ".ods"  # the library cannot tell those
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=merges)
                values = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                rows = [_stripped(map(_as_text, row)) for row in values]
                for (top, left), (bottom, _) in (merges and sheet.merged_cell_ranges) or []:
                    for row in rows[top + 1 : bottom + 1]:
                        row[left : left + 1] = rows[top][left : left + 1]
                yield about.name, enumerate(rows, 1)
    except CalamineError as error:
        raise InputError(f"{path}: not a readable workbook ({error}); save it as CSV") from None


def _as_text(value: object) -> str:
    if isinstance(value, timedelta):
        value = value.total_seconds()
    value = getattr(value, "value", value)  # an error cell has its text there, such as #REF!
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def _stripped(cells: Iterable[str]) -> list[str]:
    return [cell.replace("\ufeff", "").replace("\u200b", "").strip() for cell in cells]
