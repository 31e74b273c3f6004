"""Audio as people have it, turned into mono float32 samples on Kaldi's 16-bit scale."""

import io
import math
import os
import re
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from dbnivec.errors import InputError

SAMPLE_RATE = 16000
FULL_SCALE = 32768
MAX_HOURS = 12
MAX_SAMPLES = 2**30  # over all channels
MIN_RATE, MAX_RATE = 2000, 768000

HEADERLESS = {".pcm", ".raw"}  # 16 kHz, 16 bits, mono, little-endian
SUFFIXES = {".wav", ".flac", ".mp3", ".ogg", ".oga", ".opus", ".aif", ".aiff", ".sph", *HEADERLESS}

_MP3_LENGTH_TAG = re.compile(rb"\0{7}(Xing|Info)\0\0\0")
_FLOAT_HEADROOM = 16  # floats that peak above this cannot have been meant to lie in [-1, 1]


@dataclass(frozen=True)
class Recording:
    """Decoded audio: samples x channels on the 16-bit scale, at its own rate."""

    name: str
    samples: np.ndarray
    rate: int

    @property
    def seconds(self) -> float:
        return len(self.samples) / self.rate

    def mono(self, rate: int = SAMPLE_RATE, channel: int | None = None) -> np.ndarray:
        """One channel at `rate`: by default the loudest, which suits speech on one side only."""
        channels = self.samples.T
        if channel is None:
            several = len(channels) > 1 and len(self.samples)
            channel = int(np.argmax([each.var() for each in channels])) if several else 0
        if not 0 <= channel < len(channels):
            raise InputError(
                f"{self.name}: has {len(channels)} channel(s) and no channel {channel}; "
                "channels count from 0"
            )
        samples = channels[channel].astype(np.float32)
        if rate == self.rate:
            return samples
        import soxr

        _check_size(self.name, len(samples) * rate // self.rate, 1, rate)
        return soxr.resample(samples, self.rate, rate)


def load(path: Path | str, rate: int = SAMPLE_RATE, channel: int | None = None) -> np.ndarray:
    """The samples of an audio file."""
    return read(Path(path)).mono(rate, channel)


def from_array(
    samples: ArrayLike, source_rate: int, rate: int = SAMPLE_RATE, channel: int | None = None
) -> np.ndarray:
    """As `load`, from integers or floats in memory. Of two axes, the shorter is the channels."""
    array = np.asarray(samples)
    if array.ndim not in (1, 2) or array.dtype.kind not in "iuf":
        raise InputError(
            f"audio array: expected numbers along 1 or 2 axes, found {array.dtype} {array.shape}"
        )
    if array.ndim == 1 or not array.size:
        array = array.reshape(-1, 1)
    elif len(array) < array.shape[1]:
        array = array.T
    _check_size("audio array", len(array), array.shape[1], source_rate)
    return Recording("audio array", _rescaled(array, "audio array"), source_rate).mono(
        rate, channel
    )


def find_audio(folder: Path) -> list[Path]:
    """The audio files below `folder`, sorted, without hidden files such as macOS's `._*`."""
    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        here = Path(parent)
        if here.resolve() in visited:  # a link that leads back up
            folders.clear()
            continue
        visited.add(here.resolve())
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += (here / name for name in names if not name.startswith("."))
    return sorted(path for path in found if path.suffix.lower() in SUFFIXES)


def read(path: Path) -> Recording:
    """All channels of an audio file, at its own rate."""
    try:
        with path.open("rb") as file:
            too_large = os.fstat(file.fileno()).st_size > 4 * MAX_SAMPLES
            data = b"" if too_large else file.read()
    except (OSError, ValueError) as error:  # ValueError: a name that this system cannot spell
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}; check the path") from None
    if too_large:
        raise InputError(f"{path}: larger than 4 GiB; split it into shorter recordings")
    if path.suffix.lower() in HEADERLESS and not data.startswith(b"RIFF"):
        return _pcm16(memoryview(data), str(path), 1, SAMPLE_RATE)
    return decode(data, str(path))


def decode(data: bytes, name: str) -> Recording:
    """Decode the bytes of an audio file. `name` says in a refusal where they came from."""
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{name}: is a Git LFS pointer, not audio; run `git lfs pull`")
    if data.startswith(b"RIFF") and data[8:12] == b"WAVE":
        return _decode_wav(data, name)
    if (promised := _promised_size(data)) > len(data):
        raise InputError(f"{name}: cut short, {len(data)} of {promised} bytes; copy it again")
    return _decode_with_soundfile(data, name)


def encode_wav(samples: np.ndarray, rate: int) -> bytes:
    """Mono 16-bit WAV, the one form that Kaldi reads."""
    pcm = np.rint(samples).clip(-FULL_SCALE, FULL_SCALE - 1).astype("<i2").tobytes()
    layout = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, rate, 2 * rate, 2, 16)
    riff = struct.pack("<4sI4s", b"RIFF", 36 + len(pcm), b"WAVE")
    return riff + layout + struct.pack("<4sI", b"data", len(pcm)) + pcm


def is_unknown_size(size: int) -> bool:
    """Whether a WAV size field holds what programs put there when they write to a pipe."""
    return size == 0 or 0x7FFF0000 <= size <= 0x80000100 or size >= 0xFFFF0000


def _decode_wav(data: bytes, name: str) -> Recording:
    """soundfile reads a cut WAV silently and a streamed one as empty, so check the size here."""
    chunks = _wav_chunks(data)
    if b"data" not in chunks or chunks.get(b"fmt ", len(data)) + 16 > chunks[b"data"]:
        raise InputError(f"{name}: the WAV header is cut short or damaged; copy the file again")
    start = chunks[b"data"]
    size, present = int.from_bytes(data[start - 4 : start], "little"), len(data) - start
    if is_unknown_size(size) and not data.startswith(b"LIST", start):
        size = present
    if size > present:
        raise InputError(f"{name}: cut short, {present} of {size} bytes of audio; copy it again")
    coding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", data, chunks[b"fmt "])
    if (coding, bits) == (1, 16) and channels:  # the usual case needs no decoder
        return _pcm16(memoryview(data)[start : start + size], name, channels, rate)
    riff, length = struct.pack("<I", start + size - 8), struct.pack("<I", size)
    parts = [b"RIFF", riff, data[8 : start - 4], length, data[start : start + size]]
    return _decode_with_soundfile(b"".join(parts), name)


def _wav_chunks(data: bytes) -> dict[bytes, int]:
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


def _pcm16(data: memoryview, name: str, channels: int, rate: int) -> Recording:
    length = len(data) // (2 * channels)
    _check_size(name, length, channels, rate)
    return Recording(
        name, np.frombuffer(data, "<i2", length * channels).reshape(-1, channels), rate
    )


def _promised_size(data: bytes) -> int:
    """How long an Ogg, RF64, AIFF or SPHERE file says it is. soundfile reads cut ones silently."""
    if data.startswith(b"OggS"):
        last = data.rfind(b"OggS\0")
        page = data[last : last + 282].ljust(282, b"\0")  # a page's header, with its segment sizes
        return last + 27 + page[26] + sum(page[27 : 27 + page[26]])
    if data.startswith(b"RF64"):
        return int.from_bytes(data[20:28], "little")
    if data.startswith(b"FORM"):
        size = int.from_bytes(data[4:8], "big")
        return size if size < 0x7F000000 else 0  # a larger one was written to a pipe
    if data.startswith(b"NIST_1A") and b"shorten" not in data[:1024]:
        sizes = re.findall(rb"(?:_count -i|_n_bytes -\w+) (\d{1,12})", data[:1024])
        return 1024 + math.prod(map(int, sizes))
    return 0


def _decode_with_soundfile(data: bytes, name: str) -> Recording:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            _check_size(name, file.frames, file.channels, file.samplerate)
            samples = file.read(file.frames, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"{name}: not audio that can be decoded ({error.error_string.rstrip('.')}); "
            "copy it again, or convert it to WAV or FLAC"
        ) from None
    if file.format == "MP3" and not _MP3_LENGTH_TAG.search(data):
        # libsndfile guesses the length from the size of the file, and stops there. Make it larger.
        if samples.size and len(samples) == file.frames:
            return _decode_with_soundfile(_empty_id3_tag(len(data)) + data, name)
    elif len(samples) < file.frames:
        raise InputError(
            f"{name}: cut short, {len(samples)} of {file.frames} samples; copy it again"
        )
    return Recording(name, _rescaled(samples, name), file.samplerate)


def _empty_id3_tag(size: int) -> bytes:
    size = min(size, 2**28 - 1)
    return b"ID3\3\0\0" + bytes(size >> shift & 127 for shift in (21, 14, 7, 0)) + bytes(size)


def _rescaled(samples: np.ndarray, name: str) -> np.ndarray:
    """Samples on the 16-bit scale. Those that are evidently on it already stay as they are."""
    peak = max(-float(samples.min(initial=0)), float(samples.max(initial=0)))
    if not peak <= 2**31:
        raise InputError(f"{name}: holds NaN, infinite or absurd samples; export it again")
    floats = samples.astype(np.float32, copy=False)
    if samples.dtype.kind == "f":
        return floats * FULL_SCALE if peak <= _FLOAT_HEADROOM else floats
    if samples.dtype.itemsize > 2 and peak <= FULL_SCALE:
        return floats
    half_range = 2 ** (8 * min(samples.dtype.itemsize, 4) - 1)
    zero = half_range if samples.dtype.kind == "u" else 0
    return (floats - zero) * (FULL_SCALE / half_range)


def _check_size(name: str, length: int, channels: int, rate: int) -> None:
    if not MIN_RATE <= rate <= MAX_RATE:
        raise InputError(f"{name}: a rate of {rate} Hz is outside {MIN_RATE} to {MAX_RATE} Hz")
    if length > MAX_HOURS * 3600 * rate or length * channels > MAX_SAMPLES:
        raise InputError(
            f"{name}: its length is unstated, or past the limit of {MAX_HOURS} hours and "
            f"{MAX_SAMPLES:,} samples; convert it to shorter WAV files"
        )
