"""From a file's bytes to a Recording.

16-bit WAV needs no decoder. libsndfile, which starts at once and decodes Opus at its own rate, gets
the codings that it reads whole and quietly. FFmpeg gets the rest.
"""

import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from dbnivec.audio import containers, ffmpeg, wav
from dbnivec.audio.folders import HEADERLESS
from dbnivec.audio.recording import SAMPLE_RATE, Recording, check_size, joined, rescaled
from dbnivec.audio.refusals import NotAudio, cut_short, not_audio
from dbnivec.errors import InputError

MAX_BYTES = 2**32
_LARGE = 2**26  # a file of more bytes is judged by its header before it is read
_HEAD = 2**24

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
        if path.suffix.lower() in HEADERLESS and not file.peek(4).startswith(b"RIFF"):
            check_size(name, size // 2, 1, SAMPLE_RATE)
            return wav.pcm16(memoryview(file.read()), name, 1, SAMPLE_RATE)
        return _read_large(file, size, name) if size > _LARGE else decode(file.read(), name)


def _read_large(file: BinaryIO, size: int, name: str) -> Recording:
    head = file.read(_HEAD)
    file.seek(0)
    if wav.SIGNATURE.match(head):
        wav.read_header(head, size, name)
    elif _LIBSNDFILE_FORMATS.match(head):
        with _sound_file(file, name):
            pass
    else:
        containers.check_whole(head, size, name)
        with ffmpeg.opened(file, name) as container:
            if ffmpeg.is_video(container):  # its pictures need not fit in memory
                return ffmpeg.sound(container, name)
    if size > MAX_BYTES:
        raise InputError(f"{name}: larger than 4 GiB; split it into shorter recordings")
    file.seek(0)
    return decode(file.read(size), name)


def decode(data: bytes, name: str) -> Recording:
    """Decode the bytes of an audio file. `name` says in a refusal where they came from."""
    if data.startswith(b"version https://git-lfs"):
        raise InputError(f"{name}: is a Git LFS pointer, not audio; run `git lfs pull`")
    return joined(_wavs(data, name) if wav.SIGNATURE.match(data) else _others(data, name))


def _wavs(data: bytes, name: str) -> Iterator[Recording]:
    end = 0
    while found := wav.SIGNATURE.search(data, end):
        rest = memoryview(data)[found.start() :]
        header = wav.read_header(rest, len(rest), name)
        end = found.start() + header.end
        if (header.coding, header.bits) == (wav.PCM, 16) and header.channels:
            yield wav.pcm16(rest[header.start : header.end], name, header.channels, header.rate)
        elif header.coding in _LIBSNDFILE_WAV_CODINGS:
            yield _with_libsndfile(wav.with_true_sizes(rest, header), name)
        else:
            yield ffmpeg.decode(wav.with_true_sizes(rest, header), name)


def _others(data: bytes, name: str) -> Iterator[Recording]:
    parts, without_sound = containers.parts(data), 0
    for part in parts:
        containers.check_whole(part, len(part), name)
        decoder = _with_libsndfile if _LIBSNDFILE_FORMATS.match(part) else ffmpeg.decode
        try:
            yield decoder(part, name)
        except NotAudio:  # which is as it should be, for the tags of an MP3
            without_sound += 1
            if without_sound == len(parts) or not containers.is_mp3(data):
                raise


def _with_libsndfile(data: bytes, name: str) -> Recording:
    with _sound_file(io.BytesIO(data), name) as file:
        samples = file.read(file.frames, dtype="float32", always_2d=True)
    if len(samples) < file.frames:
        raise cut_short(name, len(samples), file.frames, "samples")
    return Recording(name, rescaled(samples, name), file.samplerate)


@contextmanager
def _sound_file(source: BinaryIO, name: str) -> Iterator[Any]:
    """Refuses a file whose header puts it past the limits."""
    import soundfile

    try:
        with soundfile.SoundFile(source) as file:
            check_size(name, file.frames, file.channels, file.samplerate)
            yield file
    except soundfile.LibsndfileError as error:
        raise not_audio(name, error.error_string.rstrip(".")) from None
