"""What the decoders miss without a word: that a file is several joined, or is cut short."""

import math
import re
from itertools import pairwise

from dbnivec.audio.disk import Array, matches, stretch
from dbnivec.audio.refusals import cut_short

_HEAD, _TAIL = 2**11, 2**17  # bytes that tell a format, and that hold an Ogg file's last page

# An MP3's first frame may be an empty one that tells how many follow.
MP3_LENGTH_TAG = re.compile(
    rb"\xff[\xe2-\xfb].{4}\0{7,32}(?:Xing|Info)\0\0\0[\x01-\x0f](?P<frames>....)", re.DOTALL
)
_MP3_SEAM = re.compile(
    rb"ID3[\x02-\x04]\0.[\0-\x7f]{4}|APETAGEX|" + MP3_LENGTH_TAG.pattern, re.DOTALL
)
# How files start. Each is too long to turn up in audio by chance.
_SIGNATURES = [
    re.compile(pattern, re.DOTALL)
    for pattern in (
        rb"fLaC[\0\x80]\0\0\x22",
        rb"OggS\0\x02\0{8}(?:.{13,300}?OggS\0\x02\0{8})*",  # the first page of each of its streams
        rb"\0\0\0.ftyp[ -~]{4}",  # MP4
        rb"\x1aE\xdf\xa3.{1,8}B\x86",  # WebM and Matroska
        rb"FORM....AIF[FC]",
        rb"NIST_1A\n",
    )
]


def head(data: Array) -> bytes:
    return data[:_HEAD].tobytes()


def parts(data: Array) -> list[Array]:
    """The files that were joined end to end. An MP3's tags may come as parts of their own."""
    if is_mp3(data):
        seam = _MP3_SEAM
    elif found := [each for each in _SIGNATURES if each.match(head(data))]:
        (seam,) = found
    else:
        return [data]
    edges = sorted({0, *matches(seam, data), len(data)})
    return [stretch(data, start, end) for start, end in pairwise(edges)]


def is_mp3(data: Array) -> bool:
    """Or raw AAC, which has the same tags and the same sync word."""
    return head(data).startswith((b"ID3", b"\xff"))


def check_whole(data: Array, name: str) -> None:
    """Refuse a file that says that it has more bytes."""
    is_ogg = head(data).startswith(b"OggS")
    if (stated := _end_of_last_page(data) if is_ogg else _stated_size(head(data))) > len(data):
        raise cut_short(name, len(data), stated, "bytes")


def _end_of_last_page(data: Array) -> int:
    last = max(matches(re.compile(b"OggS\0"), data, max(0, len(data) - _TAIL)), default=0)
    page = data[last : last + 282].tobytes().ljust(282, b"\0")  # its header and segment sizes
    return last + 27 + page[26] + sum(page[27 : 27 + page[26]])


def _stated_size(data: bytes) -> int:
    if data.startswith(b"RF64"):
        return int.from_bytes(data[20:28], "little")
    if data.startswith((b"FORM", b"RIFF")):  # AIFF and AVI
        size = int.from_bytes(data[4:8], "big" if data.startswith(b"FORM") else "little")
        return size if size < 0x7F000000 else 0  # a larger one was written to a pipe
    if data.startswith(b"NIST_1A") and b"shorten" not in data[:1024]:
        sizes = re.findall(rb"(?:_count -i|_n_bytes -\w+) (\d{1,12})", data[:1024])
        return 1024 + math.prod(map(int, sizes))
    if segment := re.match(rb"\x1aE\xdf\xa3.{1,64}?\x18S\x80g\x01\0(.{6})", data, re.DOTALL):
        return segment.end() + int.from_bytes(segment[1], "big")  # WebM and Matroska
    return 0
