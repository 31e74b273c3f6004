"""WAV headers. libsndfile would take a cut WAV for whole, and a streamed one for empty."""

import re
import struct
from typing import NamedTuple

import numpy as np

from dbnivec.audio.disk import Array, as_rows, derived
from dbnivec.audio.recording import FULL_SCALE, Recording, check_size
from dbnivec.audio.refusals import cut_short
from dbnivec.errors import InputError

SIGNATURE = re.compile(rb"RIFF....WAVE", re.DOTALL)
PCM = 1


class Header(NamedTuple):
    coding: int
    channels: int
    rate: int
    bits: int
    start: int  # of the samples, in bytes
    end: int


def read_header(data: Array, name: str) -> Header:
    """Refuses a file that is cut short or too long."""
    chunks = _chunks(data)
    if b"data" not in chunks or chunks.get(b"fmt ", len(data)) + 16 > chunks[b"data"]:
        raise InputError(f"{name}: the WAV header is cut short or damaged; copy the file again")
    layout, start = chunks[b"fmt "], chunks[b"data"]
    size, present = int.from_bytes(data[start - 4 : start].data, "little"), len(data) - start
    if is_unknown_size(size) and data[start : start + 4].tobytes() != b"LIST":
        size = present
    coding, channels, rate, _, _, bits = struct.unpack("<HHIIHH", data[layout : layout + 16].data)
    if size > present:
        raise cut_short(name, present, size, "bytes of audio")
    if bits and channels:
        check_size(name, 8 * size // (bits * channels), channels, rate)
    return Header(coding, channels, rate, bits, start, start + size)


def is_unknown_size(size: int) -> bool:
    """Whether a WAV size field holds what programs put there when they write to a pipe."""
    return size == 0 or 0x7FFF0000 <= size <= 0x80000100 or size >= 0xFFFF0000


def _chunks(data: Array) -> dict[bytes, int]:
    """Where the content of each chunk starts, up to the samples."""
    starts: dict[bytes, int] = {}
    at = 12
    while b"data" not in starts and at + 8 <= len(data):
        tag, size = struct.unpack("<4sI", data[at : at + 8].data)
        if not tag.strip(b"\0"):
            break
        starts[tag] = at + 8
        at += 8 + size + size % 2
    return starts


def with_true_sizes(data: Array, header: Header) -> Array:
    start, end = header.start, header.end
    head = data[:start].copy()
    struct.pack_into("<I", head.data, 4, end - 8)
    struct.pack_into("<I", head.data, start - 4, end - start)
    return derived(data, end, lambda a, b: np.append(head[a:b], data[max(a, start) : b]))


def pcm16(data: Array, name: str, channels: int, rate: int) -> Recording:
    return Recording(name, as_rows(data, np.dtype("<i2"), (channels,)), rate)


def encode_wav(samples: np.ndarray, rate: int) -> bytes:
    """Mono 16-bit WAV, the one form that Kaldi reads."""
    pcm = np.rint(samples).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, PCM, 1, rate, 2 * rate, 2, 16)
    riff = struct.pack("<4sI4s", b"RIFF", 36 + len(pcm), b"WAVE")
    return riff + layout + struct.pack("<4sI", b"data", len(pcm)) + pcm
