"""WAV headers. libsndfile would take a cut WAV for whole, and a streamed one for empty."""

import re
import struct
from typing import NamedTuple

import numpy as np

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


def read_header(data: memoryview | bytes, file_size: int, name: str) -> Header:
    """From the first bytes of a file. Refuses one that is cut short or too long."""
    chunks = _chunks(data)
    if b"data" not in chunks or chunks.get(b"fmt ", len(data)) + 16 > chunks[b"data"]:
        raise InputError(f"{name}: the WAV header is cut short or damaged; copy the file again")
    start = chunks[b"data"]
    size, present = int.from_bytes(data[start - 4 : start], "little"), file_size - start
    if is_unknown_size(size) and data[start : start + 4] != b"LIST":
        size = present
    coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", data, chunks[b"fmt "])
    if size > present:
        raise cut_short(name, present, size, "bytes of audio")
    if bits and channels:
        check_size(name, 8 * size // (bits * channels), channels, rate)
    return Header(coding, channels, rate, bits, start, start + size)


def is_unknown_size(size: int) -> bool:
    """Whether a WAV size field holds what programs put there when they write to a pipe."""
    return size == 0 or 0x7FFF0000 <= size <= 0x80000100 or size >= 0xFFFF0000


def _chunks(data: memoryview | bytes) -> dict[bytes, int]:
    """Where the content of each chunk starts, up to the samples."""
    starts: dict[bytes, int] = {}
    at = 12
    while b"data" not in starts and at + 8 <= len(data):
        tag, size = struct.unpack_from("<4sI", data, at)
        if not tag.strip(b"\0"):
            break
        starts[tag] = at + 8
        at += 8 + size + size % 2
    return starts


def with_true_sizes(data: memoryview, header: Header) -> bytes:
    start, end = header.start, header.end
    riff, size = struct.pack("<I", end - 8), struct.pack("<I", end - start)
    return b"".join([b"RIFF", riff, data[8 : start - 4], size, data[start:end]])


def pcm16(data: memoryview, name: str, channels: int, rate: int) -> Recording:
    length = len(data) // (2 * channels)
    samples = np.frombuffer(data, "<i2", length * channels)
    return Recording(name, samples.reshape(-1, channels), rate)


def encode_wav(samples: np.ndarray, rate: int) -> bytes:
    """Mono 16-bit WAV, the one form that Kaldi reads."""
    pcm = np.rint(samples).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, PCM, 1, rate, 2 * rate, 2, 16)
    riff = struct.pack("<4sI4s", b"RIFF", 36 + len(pcm), b"WAVE")
    return riff + layout + struct.pack("<4sI", b"data", len(pcm)) + pcm
