"""Kaldi's matrices, vectors and integer vectors, in binary and in text.

kaldiio expands the compressed forms. The headers are read here, because kaldiio trusts their
sizes, unpickles what is tagged PKL and guesses the type of text.
"""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any

import numpy as np

from dbnivec.kaldi.streams import FormatError, Source

BINARY = b"\0B"
MAX_DIM = 10**8  # rows, columns or vector length; as frames, eleven days
MAX_VALUES = 2**30  # in one matrix
MAX_TEXT_BYTES = 2**30  # of one object in text form

# Kaldi writes a lone number as its size in bytes, then its value.
CELL = np.dtype([("size", "u1"), ("value", "<i4")])

_ROWS_AT_A_TIME = 1024
_FLOATS: dict[bytes, np.dtype] = {b"F": np.dtype("<f4"), b"D": np.dtype("<f8")}
_KINDS = {
    **dict.fromkeys([b"FM ", b"DM ", b"CM ", b"CM2", b"CM3"], "a matrix"),
    **dict.fromkeys([b"FV ", b"DV "], "a vector"),
    b"PKL": "a pickle, which is never read",
    b"RIF": "audio",
}
_SPACE, _NOT_SPACE = re.compile(rb"\s"), re.compile(rb"\S")
_ANOTHER = re.compile(rb" +\[")
_LINE_END, _CLOSE = re.compile(rb"\n"), re.compile(rb"[\]\0]")


def read_mode(source: Source) -> bool:
    """Whether the object that comes next is binary."""
    binary = source.peek(2) == BINARY
    source.skip(2 * binary)
    return binary


def skip_space(source: Source) -> bytes:
    return source.take_before(_NOT_SPACE, MAX_TEXT_BYTES)


def read_token(source: Source) -> bytes:
    """A word and the one space after it. Empty at the end of the stream."""
    skip_space(source)
    token = source.take_before(_SPACE, 4096)
    source.skip(source.peek(1) in (b" ", b"\t"))
    return token


def read_line(source: Source) -> bytes:
    line = source.take_before(_LINE_END, MAX_TEXT_BYTES)
    if not source.peek(1):
        raise FormatError(
            "the last line has no end, so it may be cut short; end it or write it again"
        )
    source.skip(1)
    return line


def read_size(source: Source) -> int:
    """A binary count of rows, columns or elements."""
    width, size = struct.unpack("<bi", source.take(5))
    if width != 4:
        raise FormatError("the header is damaged; write the file again")
    check_shape(size)
    return size


def check_shape(rows: int, columns: int = 1) -> None:
    if not (0 <= rows <= MAX_DIM and 0 <= columns <= MAX_DIM and rows * columns <= MAX_VALUES):
        raise FormatError(
            f"a size of {rows:,} x {columns:,} is outside the limits ({MAX_DIM:,} a side, "
            f"{MAX_VALUES:,} values); the header is damaged, or the entry must be split"
        )


def unexpected(wanted: str, source: Source) -> FormatError:
    """Say what the stream holds in place of `wanted`."""
    start = source.peek(12)
    found = _KINDS.get(start[:3], f"{start!r}" if start else "the end of the file")
    if start.startswith(b"\4"):
        found = "integers or a Posterior"
    return FormatError(f"expected {wanted}, found {found}; check that this is the right file")


def read_matrix(source: Source, binary: bool, text_type: type = np.float32) -> np.ndarray:
    if not binary:
        return _text_matrix(read_brackets(source, "a matrix"), text_type)
    tag = source.peek(3)
    if _KINDS.get(tag) != "a matrix":
        raise unexpected("a matrix", source)
    if tag.startswith(b"C"):
        return _compressed_matrix(source, tag)
    source.skip(3)
    rows, columns = read_size(source), read_size(source)
    check_shape(rows, columns)
    return source.take_array(_FLOATS[tag[:1]], rows * columns).reshape(rows, columns)


def read_vector(source: Source, binary: bool, text_type: type = np.float32) -> np.ndarray:
    if not binary:
        text = read_brackets(source, "a vector")
        if b"\n" in text:
            raise FormatError(
                "expected a vector, found a matrix; check that this is the right file"
            )
        return parse_numbers(text.split(), text_type)
    tag = source.peek(3)
    if _KINDS.get(tag) != "a vector":
        raise unexpected("a vector", source)
    source.skip(3)
    return source.take_array(_FLOATS[tag[:1]], read_size(source))


def read_int_vector(source: Source, binary: bool) -> np.ndarray:
    if not binary:
        line = read_line(source).strip()
        if line.startswith(b"[") and line.endswith(b"]"):  # as kaldiio writes them
            line = line[1:-1]
        return parse_numbers(line.split(), np.int32)
    if source.peek(1) != b"\4":
        raise unexpected("integers", source)
    cells = np.frombuffer(source.take(5 * read_size(source)), CELL)
    if (cells["size"] != 4).any() or source.peek(1) == b"\4":
        raise FormatError("expected integers, found a Posterior or damage; check the file")
    return cells["value"].copy()


def read_brackets(source: Source, wanted: str) -> bytes:
    """The text between `[` and `]`."""
    skip_space(source)
    if source.peek(1) != b"[":
        raise unexpected(wanted, source)
    text = source.take_before(_CLOSE, MAX_TEXT_BYTES)
    if source.peek(1) != b"]":
        raise FormatError("cut short: no closing ]; write it again")
    source.skip(1)
    if _ANOTHER.match(source.peek(4)):
        raise FormatError(
            f"expected {wanted}, found a Posterior; check that this is the right file"
        )
    return text[1:]


def parse_numbers(words: list[bytes], dtype: type) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            return np.array(words, dtype)
    except (ValueError, OverflowError) as error:
        wanted = "integers" if dtype is np.int32 else "numbers"
        found = str(error).rpartition(": ")[2][:40]
        raise FormatError(f"expected {wanted}, found {found}; check the file") from None


def _text_matrix(text: bytes, dtype: type) -> np.ndarray:
    lines = text.replace(b";", b"\n").split(b"\n")
    rows = [row for line in lines if (row := line.split())]
    if not rows:
        return np.empty((0, 0), dtype)
    if len(lines) == 1:
        raise FormatError("expected a matrix, found a vector; check that this is the right file")
    if len(set(map(len, rows))) > 1:
        raise FormatError("the rows of the matrix differ in length; write it again")
    return parse_numbers([word for row in rows for word in row], dtype).reshape(len(rows), -1)


def _compressed_matrix(source: Source, tag: bytes) -> np.ndarray:
    from kaldiio.matio import read_matrix_or_vector

    header = source.take(19 if tag == b"CM " else 20)
    rows, columns = struct.unpack("<ii", header[-8:])
    check_shape(rows, columns)
    if header[:-16] != tag.strip() + b" ":
        raise FormatError("the header is damaged; write the file again")
    if not rows * columns:
        source.skip(4 * (source.peek(4) == bytes(4)))  # Kaldi pads the header of an empty one
        return np.empty((0, 0), np.float32)
    size = {b"CM ": (rows + 8) * columns, b"CM2": 2 * rows * columns, b"CM3": rows * columns}[tag]
    with np.errstate(all="ignore"):
        matrix = read_matrix_or_vector(io.BytesIO(BINARY + header + source.take(size)))
    return np.ascontiguousarray(matrix, np.float32)


def encode(array: np.ndarray, binary: bool) -> list[bytes | memoryview]:
    """A matrix, vector or integer vector as Kaldi writes it, in pieces to save a copy."""
    if array.ndim not in (1, 2):
        raise FormatError(f"Kaldi stores vectors and matrices, not arrays of shape {array.shape}")
    if array.ndim == 1 and array.dtype.kind in "iu":
        if binary:
            return [encode_size(len(array)), encode_cells(array)]
        return ["".join(f"{value} " for value in array.tolist()).encode() + b"\n"]
    precision = b"D" if array.dtype == np.float64 else b"F"
    if array.ndim == 2 and not array.size:
        array = array.reshape(0, 0)  # the only empty shape that Kaldi accepts
    if not binary:
        return [text_rows(list(array)) if array.ndim == 2 else _text_vector(array)]
    header = precision + (b"V ", b"M ")[array.ndim - 1] + b"".join(map(encode_size, array.shape))
    return [header, np.ascontiguousarray(array, _FLOATS[precision]).reshape(-1).view(np.uint8).data]


def encode_rows(matrix: Any, binary: bool) -> Iterator[bytes | memoryview]:
    """`encode`, for a float32 matrix that is too large for memory but can be sliced."""
    yield b"FM " + b"".join(map(encode_size, matrix.shape)) if binary else b" ["
    for start in range(0, len(matrix), _ROWS_AT_A_TIME):
        rows = matrix[start : start + _ROWS_AT_A_TIME]
        yield encode(rows, True)[1] if binary else _text_lines(list(rows))
    yield b"" if binary else b"]\n"


def encode_size(size: int) -> bytes:
    return struct.pack("<bi", 4, size)


def encode_cells(values: np.ndarray) -> memoryview:
    cells = np.empty(len(values), CELL)
    cells["size"], cells["value"] = 4, values
    return cells.view(np.uint8).data


def text_rows(rows: list[np.ndarray]) -> bytes:
    return b" [" + (_text_lines(rows) or b" ") + b"]\n"


def _text_lines(rows: list[np.ndarray]) -> bytes:
    return b"".join(b"\n  " + _text(row) for row in rows)


def _text_vector(vector: np.ndarray) -> bytes:
    return b" [ " + _text(vector) + b"]\n"


def _text(values: np.ndarray) -> bytes:
    """With enough digits to read back the same bits."""
    return (
        (b"%.17g " if values.dtype == np.float64 else b"%.9g ") * len(values) % (*values.tolist(),)
    )
