"""Kaldi's sparse Posterior type, to and from a dense matrix of frames x components.

In binary it is a run of five-byte cells: the number of frames, then for each frame a count and
that many (index, weight) pairs.
"""

import re

import numpy as np

from dbnivec.kaldi import objects
from dbnivec.kaldi.streams import FormatError, Source

# Each frame's count, then the indices and the weights of all frames in a row.
Entries = tuple[np.ndarray, np.ndarray, np.ndarray]

_DAMAGED = "expected a Posterior, found one cut short or something else; write it again"
_TEXT_MATRIX = re.compile(rb"[ \t]*\[[ \t\r]*\n| \[ \]\n")
_TEXT_FRAME = re.compile(rb"\[([^\[\]]*)\]")


def read_posterior(source: Source, binary: bool, num_components: int) -> np.ndarray:
    """Frames x components, from a Posterior or from a dense matrix."""
    if binary and source.peek(1) == b"\4":
        return _dense(_binary_entries(source, num_components), num_components)
    if not binary and not _TEXT_MATRIX.match(source.peek(16)):
        return _dense(_text_entries(objects.read_line(source)), num_components)
    matrix = objects.read_matrix(source, binary)
    if len(matrix) and matrix.shape[1] != num_components:
        raise FormatError(
            f"expected posteriors of {num_components} components, found {matrix.shape[1]}; "
            "use the model that they belong to"
        )
    return matrix.reshape(-1, num_components).astype(np.float32, copy=False)


def encode_posterior(posteriors: np.ndarray, binary: bool) -> list[bytes | memoryview]:
    """The entries of frames x components that are not zero."""
    posteriors = np.ascontiguousarray(posteriors, np.float32)
    if not binary:
        return [b"".join(map(_text_frame, posteriors)) + b"\n"]
    values = _cells_of_all(posteriors) if posteriors.all() else _cells_of_nonzero(posteriors)
    return [objects.encode_size(len(posteriors)), objects.encode_cells(values)]


def _text_frame(row: np.ndarray) -> bytes:
    return b"[ " + b"".join(b"%d %.9g " % (i, row[i]) for i in np.flatnonzero(row)) + b"] "


def _cells_of_all(posteriors: np.ndarray) -> np.ndarray:
    num_frames, num_components = posteriors.shape
    frame = np.full(1 + 2 * num_components, num_components, np.int32)
    frame[1::2] = range(num_components)
    values = np.tile(frame, (num_frames, 1))
    values[:, 2::2] = posteriors.view(np.int32)
    return values.reshape(-1)


def _cells_of_nonzero(posteriors: np.ndarray) -> np.ndarray:
    num_frames, num_components = posteriors.shape
    places = np.flatnonzero(posteriors != 0)
    frames = places // num_components
    counts = np.bincount(frames, minlength=num_frames)
    values = np.empty(num_frames + 2 * len(places), np.int32)
    values[np.arange(num_frames) + 2 * (np.cumsum(counts) - counts)] = counts
    index_cells = frames + np.arange(1, 2 * len(places), 2)
    values[index_cells] = places - frames * num_components
    values[1:][index_cells] = posteriors.reshape(-1)[places].view(np.int32)
    return values


def _binary_entries(source: Source, num_components: int) -> Entries:
    num_frames = objects.read_size(source)
    objects.check_shape(num_frames, num_components)
    values = _take_cells(source, at_least=num_frames)
    width = 1 + 2 * int(values[0]) if len(values) else 1
    if len(values) == num_frames * width and (values[::width] == width // 2).all():
        counts, pairs = values[::width], values.reshape(-1, width)[:, 1:].ravel()  # as after --n
    else:
        count_cells = _find_counts(values, num_frames)
        counts, pairs = values[count_cells], np.delete(values, count_cells)
    return counts, pairs[::2], pairs[1::2].view(np.float32)


def _take_cells(source: Source, at_least: int) -> np.ndarray:
    """The values of all cells up to the next key, which never starts with a cell's size byte."""
    pieces = []
    count = min(16 * at_least + 16, 1 << 20)
    while True:
        data = source.peek(5 * count)
        cells = np.frombuffer(data, objects.CELL, len(data) // 5)
        others = cells["size"] != 4
        end = int(others.argmax()) if others.any() else len(cells)
        pieces.append(cells["value"][:end])
        source.skip(5 * end)
        if end < count:
            return np.concatenate(pieces)


def _find_counts(values: np.ndarray, num_frames: int) -> np.ndarray:
    """Where each frame's count stands, without stepping from frame to frame.

    A count is a small integer, and so is the cell after it. The bits of a weight are not, unless
    it is zero or denormal; the false candidates that those make are dropped by pointer doubling.
    """
    if not num_frames <= len(values) or bool(num_frames) != bool(len(values)):
        raise FormatError(_DAMAGED)
    small = np.append(values.view(np.uint32) <= objects.MAX_DIM, True)
    found = np.flatnonzero(small[:-1] & small[1:])
    if len(found) > num_frames:
        jump = np.searchsorted(found, found + 1 + 2 * values[found]).clip(max=len(found) - 1)
        path = np.zeros(1, np.intp)
        while len(path) < num_frames:
            path, jump = np.concatenate([path, jump[path]]), jump[jump]
        found = found[path[:num_frames]]
    ends = found + 1 + 2 * values[found]
    if len(found) != num_frames or (np.append(0, ends) != np.append(found, len(values))).any():
        raise FormatError(_DAMAGED)
    return found


def _text_entries(line: bytes) -> Entries:
    frames = [frame.split() for frame in _TEXT_FRAME.findall(line)]
    lengths = np.array([len(frame) for frame in frames], int)
    if _TEXT_FRAME.sub(b"", line).strip() or (lengths % 2).any():
        raise FormatError(_DAMAGED)
    words = [word for frame in frames for word in frame]
    indices = objects.parse_numbers(words[::2], np.int32)
    return lengths // 2, indices, objects.parse_numbers(words[1::2], np.float32)


def _dense(entries: Entries, num_components: int) -> np.ndarray:
    counts, indices, weights = entries
    objects.check_shape(len(counts), num_components)
    if len(indices) and not 0 <= indices.min() <= indices.max() < num_components:
        raise FormatError(
            f"expected components 0 to {num_components - 1}, found {indices.min()} to "
            f"{indices.max()}; use the model that these posteriors belong to"
        )
    dense = np.zeros(len(counts) * num_components, np.float32)
    rows = np.repeat(np.arange(0, len(dense), num_components), counts)
    with np.errstate(all="ignore"):
        np.add.at(dense, rows + indices, weights)  # an index may stand twice in a frame
    return dense.reshape(-1, num_components)


def prune(posteriors: np.ndarray, n: int | None, min_post: float) -> np.ndarray:
    """Kaldi's `--n` and `--min-post`: drop small entries, and scale each frame back to its sum."""
    if n is None and not min_post:
        return posteriors
    best = posteriors.max(axis=1, keepdims=True)
    kept = np.where(posteriors > min_post * best, posteriors, 0)
    if n is not None and n < kept.shape[1]:
        np.put_along_axis(kept, np.argpartition(-kept, n, axis=1)[:, n:], 0, axis=1)
    kept[kept < np.minimum(best, min_post * kept.sum(axis=1, keepdims=True))] = 0
    sums = np.maximum(kept.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
    return kept * (posteriors.sum(axis=1, keepdims=True) / sums)
