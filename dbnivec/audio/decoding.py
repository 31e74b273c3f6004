"""From a file's bytes to a Recording.

16-bit WAV needs no decoder. libsndfile, which starts at once and decodes Opus at its own rate, gets
the codings that it reads whole and quietly. FFmpeg gets the rest.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.audio import containers, disk, ffmpeg, wav
from dbnivec.audio.disk import Array
from dbnivec.audio.folders import HEADERLESS
from dbnivec.audio.recording import SAMPLE_RATE, Recording, check_size, joined, rescaled
from dbnivec.audio.refusals import NotAudio, cut_short, not_audio
from dbnivec.errors import InputError

MAX_BYTES = 2**32
_LARGE = 2**26  # a file of more bytes is judged by its header before it is searched for seams

_LIBSNDFILE_WAV_CODINGS = {wav.PCM, 2, 3, 6, 7, 0x11, 0x31, 0x38, 0x40, 0xFFFE}
_LIBSNDFILE_FORMATS = re.compile(
    rb"""
    RF64 | RIFX | riff | FORM....AIF | \.snd | caff.{24}(lpcm|alac)
    | fLaC(?!.{18}\0{4})  # if it states its length
    | OggS.{24}(OpusHead|\x01vorbis)(?!.{0,300}OggS\0\x02)  # if it has one stream
    | NIST_1A(?!.{0,1000}shorten)
    """,
    re.DOTALL | re.VERBOSE,
)


def read(path: Path) -> Recording:
    """All channels of an audio or video file, at its own rate."""
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:  # ValueError: a name that this system cannot spell
        raise InputError(f"{path}: {getattr(error, 'strerror', error)}; check the path") from None
    with file:
        name, size = str(path), os.fstat(file.fileno()).st_size
        if size > disk.IN_MEMORY:
            data: Array = disk.file_bytes(file, name)
        else:  # a named pipe has no size
            data = received(iter(partial(file.read, size or disk.BLOCK), b""), name)
    if path.suffix.lower() in HEADERLESS and not containers.head(data).startswith(b"RIFF"):
        check_size(name, len(data) // 2, 1, SAMPLE_RATE)
        return wav.pcm16(data, name, 1, SAMPLE_RATE)
    return _decode_large(data, name) if size > _LARGE else decode(data, name)


def received(pieces: Iterable[bytes], name: str) -> Array:
    """The bytes of a stream, for `decode`."""

    def checked() -> Iterator[np.ndarray]:
        size = 0
        for piece in pieces:
            _check_bytes(size := size + len(piece), name)
            yield np.frombuffer(piece, np.uint8)
        if not size:
            yield np.empty(0, np.uint8)

    return disk.collected(checked(), name)


def _check_bytes(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name}: larger than 4 GiB; split it into shorter recordings")


def _decode_large(data: Array, name: str) -> Recording:
    if wav.SIGNATURE.match(containers.head(data)):
        wav.read_header(data, name)
    elif _LIBSNDFILE_FORMATS.match(containers.head(data)):
        containers.check_whole(data, name)
        with _sound_file(data, name):
            pass
    else:
        containers.check_whole(data, name)
        with ffmpeg.opened(data, name) as container:
            if ffmpeg.is_video(container):  # its pictures may take any room
                return ffmpeg.sound(container, name)
    _check_bytes(len(data), name)
    return decode(data, name)


def decode(data: bytes | Array, name: str) -> Recording:
    """Decode the bytes of an audio file. `name` says in a refusal where they came from."""
    array = np.frombuffer(data, np.uint8) if isinstance(data, bytes) else data
    head = containers.head(array)
    if head.startswith(b"version https://git-lfs"):
        raise InputError(f"{name}: is a Git LFS pointer, not audio; run `git lfs pull`")
    return joined(_wavs(array, name) if wav.SIGNATURE.match(head) else _others(array, name))


def _wavs(data: Array, name: str) -> Iterator[Recording]:
    end = 0
    while (start := next(disk.matches(wav.SIGNATURE, data, end), None)) is not None:
        rest = disk.stretch(data, start, len(data))
        header = wav.read_header(rest, name)
        end = start + header.end
        if (header.coding, header.bits) == (wav.PCM, 16) and header.channels:
            samples = disk.stretch(rest, header.start, header.end)
            yield wav.pcm16(samples, name, header.channels, header.rate)
        elif header.coding in _LIBSNDFILE_WAV_CODINGS:
            yield _with_libsndfile(wav.with_true_sizes(rest, header), name)
        else:
            yield ffmpeg.decode(wav.with_true_sizes(rest, header), name)


def _others(data: Array, name: str) -> Iterator[Recording]:
    parts, without_sound = containers.parts(data), 0
    for part in parts:
        containers.check_whole(part, name)
        is_libsndfiles = _LIBSNDFILE_FORMATS.match(containers.head(part))
        try:
            yield _with_libsndfile(part, name) if is_libsndfiles else ffmpeg.decode(part, name)
        except NotAudio:  # which is as it should be, for the tags of an MP3
            without_sound += 1
            if without_sound == len(parts) or not containers.is_mp3(data):
                raise


def _with_libsndfile(data: Array, name: str) -> Recording:
    with _sound_file(data, name) as file:
        sizes = (min(disk.BLOCK, file.frames - at) for at in range(0, file.frames or 1, disk.BLOCK))
        samples = disk.collected((file.read(n, "float32", always_2d=True) for n in sizes), name)
    if len(samples) < file.frames:
        raise cut_short(name, len(samples), file.frames, "samples")
    return Recording(name, rescaled(samples, name), file.samplerate)


@contextmanager
def _sound_file(data: Array, name: str) -> Iterator[Any]:
    """Refuses a file whose header puts it past the limits."""
    import soundfile

    try:
        with soundfile.SoundFile(disk.as_file(data)) as file:
            check_size(name, file.frames, file.channels, file.samplerate)
            yield file
    except soundfile.LibsndfileError as error:
        raise not_audio(name, error.error_string.rstrip(".")) from None
