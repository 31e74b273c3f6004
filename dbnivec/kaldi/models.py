"""Kaldi's model files as plain float64 arrays: diagonal and full GMMs, and i-vector extractors.

Shapes: C components, D feature dimensions, R i-vector dimensions.
"""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dbnivec.kaldi import objects
from dbnivec.kaldi.streams import FormatError, Source, located, open_input, open_output

MAX_FEATURE_DIM = 10_000
_DAMAGED = "the model is damaged; copy or train it again"


@dataclass(frozen=True)
class KaldiGmm:
    """weights: C; precisions: C x D, or C x D x D if full; linear: precisions x means, C x D."""

    weights: np.ndarray
    linear: np.ndarray
    precisions: np.ndarray


@dataclass(frozen=True)
class KaldiExtractor:
    """The means are `projections` (C x D x R) times w, with w ~ N((prior_offset, 0, ...), I)."""

    projections: np.ndarray
    precisions: np.ndarray  # C x D x D
    prior_offset: float
    weight_projections: np.ndarray  # C x R after --use-weights=true, or else empty


class _Reader:
    """The fields of a model, each after its tag."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.binary = objects.read_mode(source)

    def tag(self, *allowed: str) -> str:
        found = objects.read_token(self.source).decode(errors="replace")
        if found not in allowed:
            shown = ascii(found[:30]) if found else "the end"
            raise FormatError(
                f"expected {' or '.join(allowed)}, found {shown}; "
                "the file is cut short, damaged, or another kind of model"
            )
        return found

    def vector(self) -> np.ndarray:
        return _finite(objects.read_vector(self.source, self.binary, np.float64))

    def matrix(self) -> np.ndarray:
        return _finite(objects.read_matrix(self.source, self.binary, np.float64))

    def symmetric(self) -> np.ndarray:
        """Kaldi's SpMatrix, which holds the lower triangle row by row."""
        if not self.binary:
            words = objects.read_brackets(self.source, "a symmetric matrix").split()
            values = objects.parse_numbers(words, np.float64)
            dim = int((2 * len(values)) ** 0.5)
        else:
            dtype = np.dtype("<f4" if self.tag("FP", "DP") == "FP" else "<f8")
            dim = objects.read_size(self.source)
            values = self.source.take_array(dtype, min(dim, MAX_FEATURE_DIM) * (dim + 1) // 2)
        _require(0 < dim <= MAX_FEATURE_DIM and len(values) == dim * (dim + 1) // 2)
        matrix, lower = np.empty((dim, dim)), np.tri(dim, dtype=bool)
        matrix[lower] = matrix.T[lower] = _finite(values)
        return matrix

    def number(self) -> float:
        if not self.binary:
            return float(objects.parse_numbers([objects.read_token(self.source)], np.float64)[0])
        _require(self.source.take(1) == b"\x08")
        return float(struct.unpack("<d", self.source.take(8))[0])

    def count(self) -> int:
        if self.binary:
            return objects.read_size(self.source)
        return int(objects.parse_numbers([objects.read_token(self.source)], np.int32)[0])


def _require(condition: object) -> None:
    if not condition:
        raise FormatError(f"its sizes disagree or a value is impossible; {_DAMAGED}")


def _finite(array: np.ndarray) -> np.ndarray:
    _require(array.min(initial=0) > -1e30 and array.max(initial=0) < 1e30)
    return array.astype(np.float64, copy=False)


def _stack(read: Callable[[], np.ndarray], count: int) -> np.ndarray:
    arrays = [read() for _ in range(count)]
    _require(len({array.shape for array in arrays}) == 1 and arrays[0].size)
    return np.stack(arrays)


def _require_positive(precisions: np.ndarray) -> None:
    try:
        roots = np.linalg.cholesky(precisions) if precisions.ndim == 3 else None
    except np.linalg.LinAlgError:
        raise FormatError(f"a covariance is not positive definite; {_DAMAGED}") from None
    _require((precisions if roots is None else roots.diagonal(0, 1, 2) ** 2).min() > 1e-30)


def read_gmm(name: str | Path) -> KaldiGmm:
    """A final.dubm or a full-covariance final.ubm, binary or text."""
    with located(str(name)), open_input(name) as source:
        model = _Reader(source)
        kind = model.tag("<DiagGMM>", "<FullGMM>")
        if model.tag("<GCONSTS>", "<WEIGHTS>") == "<GCONSTS>":
            objects.read_vector(source, model.binary)  # they follow from the rest
            model.tag("<WEIGHTS>")
        weights = model.vector()
        is_full = kind == "<FullGMM>"
        model.tag("<MEANS_INVCOVARS>" if is_full else "<MEANS_INVVARS>")
        linear = model.matrix()
        model.tag("<INV_COVARS>" if is_full else "<INV_VARS>")
        precisions = _stack(model.symmetric, len(weights)) if is_full else model.matrix()
        model.tag(kind.replace("<", "</"))
        _require(linear.size and precisions.shape[:2] == linear.shape)
        _require(len(weights) == len(linear) and weights.min() >= 0 and weights.max() > 0)
        _require_positive(precisions)
    return KaldiGmm(weights, linear, precisions)


def read_extractor(name: str | Path) -> KaldiExtractor:
    """A final.ie, binary or text."""
    with located(str(name)), open_input(name) as source:
        model = _Reader(source)
        model.tag("<IvectorExtractor>")
        model.tag("<w>")
        weight_projections = model.matrix()
        model.tag("<w_vec>")
        objects.read_vector(source, model.binary)  # fixed weights do not move an i-vector
        model.tag("<M>")
        projections = _stack(model.matrix, model.count())
        model.tag("<SigmaInv>")
        precisions = _stack(model.symmetric, len(projections))
        model.tag("<IvectorOffset>")
        prior_offset = model.number()
        model.tag("</IvectorExtractor>")
        _require(precisions.shape[1] == projections.shape[1] and abs(prior_offset) < 1e30)
        _require(weight_projections.shape in ((0, 0), projections.shape[::2]))
        _require_positive(precisions)
    return KaldiExtractor(projections, precisions, prior_offset, weight_projections)


class _Writer:
    def __init__(self, binary: bool, dtype: type) -> None:
        self.binary, self.dtype = binary, dtype
        self.pieces: list[bytes | memoryview] = [objects.BINARY * binary]

    def field(self, tag: str, *arrays: np.ndarray) -> None:
        self.pieces.append(f"{tag} ".encode())
        self.arrays(*arrays)

    def arrays(self, *arrays: np.ndarray) -> None:
        for array in arrays:
            self.pieces += objects.encode(array.astype(self.dtype, copy=False), self.binary)

    def symmetric(self, tag: str, matrices: np.ndarray) -> None:
        self.field(tag)
        dim = matrices.shape[1]
        for matrix in matrices.astype(self.dtype):
            if self.binary:
                kind = b"DP " if self.dtype is np.float64 else b"FP "
                lower = matrix[np.tri(dim, dtype=bool)].tobytes()
                self.pieces += [kind, objects.encode_size(dim), lower]
            else:
                rows = [row[: i + 1] for i, row in enumerate(matrix)]
                self.pieces.append(objects.text_rows(rows))

    def scalar(self, tag: str, value: float, packed: bytes) -> None:
        self.field(tag)
        self.pieces.append(packed if self.binary else f"{value!r} ".encode())

    def save(self, name: str | Path, last_tag: str) -> None:
        self.field(last_tag)
        with open_output(name) as file:
            file.writelines([*self.pieces, b"" if self.binary else b"\n"])


def write_gmm(name: str | Path, gmm: KaldiGmm, binary: bool = True) -> None:
    """Without the optional <GCONSTS>, which Kaldi computes again whenever it reads a model."""
    model = _Writer(binary, np.float32)
    is_full = gmm.precisions.ndim == 3
    model.field("<FullGMM>" if is_full else "<DiagGMM>")
    model.field("<WEIGHTS>", gmm.weights)
    if is_full:
        model.field("<MEANS_INVCOVARS>", gmm.linear)
        model.symmetric("<INV_COVARS>", gmm.precisions)
    else:
        model.field("<MEANS_INVVARS>", gmm.linear)
        model.field("<INV_VARS>", gmm.precisions)
    model.save(name, "</FullGMM>" if is_full else "</DiagGMM>")


def write_extractor(name: str | Path, extractor: KaldiExtractor, binary: bool = True) -> None:
    model = _Writer(binary, np.float64)
    count, offset = len(extractor.projections), float(extractor.prior_offset)
    has_fixed_weights = not extractor.weight_projections.size
    model.field("<IvectorExtractor>")
    model.field("<w>", extractor.weight_projections)
    model.field("<w_vec>", np.full(count * has_fixed_weights, 1 / count))
    model.scalar("<M>", count, objects.encode_size(count))
    model.arrays(*extractor.projections)
    model.symmetric("<SigmaInv>", extractor.precisions)
    model.scalar("<IvectorOffset>", offset, struct.pack("<bd", 8, offset))
    model.save(name, "</IvectorExtractor>")
