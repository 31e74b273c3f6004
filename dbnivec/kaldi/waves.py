"""Audio as Kaldi lists it: wav.scp entries, WAV archives and segments."""

import re
import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from itertools import repeat
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dbnivec import audio
from dbnivec.audio.channels import SpeechFinder, hold_different_speech, holds_speech
from dbnivec.audio.decoding import received
from dbnivec.audio.disk import Array, stretch
from dbnivec.audio.recording import variance
from dbnivec.audio.wav import is_unknown_size
from dbnivec.errors import InputError
from dbnivec.kaldi import objects
from dbnivec.kaldi.lists import read_list
from dbnivec.kaldi.specifiers import parse_input
from dbnivec.kaldi.streams import Source, is_command, located, open_input, split_offset
from dbnivec.kaldi.tables import read_table, tolerate
from dbnivec.kaldi.utterance import Utterance

Loader = Callable[[], audio.Recording | None]

MAX_OVERSHOOT = 0.5  # seconds by which a segment may outlast its recording, as in Kaldi


class Clip(NamedTuple):
    """An utterance's audio."""

    recording: audio.Recording  # all of it, at its own rate
    sound: Array  # the utterance's channel, at the rate that was asked for
    # Each channel, `sound` among them, if none was chosen and they hold different speech.
    parties: Callable[[], list[Array]]

    @property
    def samples(self) -> np.ndarray:
        """`sound` in memory, however long it is."""
        return self.sound[:]


def wav_entry(path: Path) -> str:
    """`file_entry`, for a list that will be written."""
    if re.search("[\n\r\ud800-\udfff]", name := str(path.absolute())):
        raise InputError(f"{name!r}: a list cannot hold a line break or non-UTF-8 bytes; rename it")
    return file_entry(path)


def file_entry(path: Path) -> str:
    """A wav.scp entry that reads this file, whatever its name looks like."""
    name = str(path.absolute())
    if re.search(r"([|\]\s]|:[0-9]+)$", name):  # it would pass for a pipe, a range or an offset
        return f"cat {shlex.quote(name)} |"
    return name


def read_recording(entry: str) -> audio.Recording:
    """Follow a wav.scp entry: a file, a place in a WAV archive, or a command."""
    if not entry:
        raise InputError("the line names no audio; write `id file`")
    if split_offset(entry)[1] is not None:
        with located(entry), open_input(entry) as source:
            data = _take_wav(entry, source, False)
    elif is_command(entry):
        with located(entry), open_input(entry, quiet=True) as source:
            data = received(source.take_pieces(), entry)
    else:
        return audio.read(Path(entry))
    return audio.decode(data, entry)


def recording_loaders(table: str | Path) -> Iterator[tuple[str, Loader]]:
    """Each key of a wav.scp or a WAV archive, with a function that decodes its recording.

    Decoding is put off so that it can run on any thread. After Kaldi's `p` option, a recording
    that cannot be read gives a warning and None.
    """
    spec = parse_input(table)

    def load(key: str, stored: str | Array) -> audio.Recording | None:
        try:
            return read_recording(stored) if isinstance(stored, str) else audio.decode(stored, key)
        except InputError as error:
            tolerate(InputError(f"{spec.name}: {key}: {error}"), spec.permissive)
            return None

    take = partial(_take_wav, str(spec.name))
    entries = read_list(spec.name).items() if spec.is_script else read_table(table, take)
    return ((key, partial(load, key, stored)) for key, stored in entries)


def _take_wav(name: str, source: Source, _binary: bool) -> Array:
    header = source.peek(8)
    if not header.startswith(b"RIFF"):
        raise objects.unexpected("WAV audio", source)
    size = int.from_bytes(header[4:], "little")
    return received(source.take_pieces(None if is_unknown_size(size) else 8 + size), name)


def read_clips(
    utterances: Iterable[Utterance],
    rate: int,
    channel: int | None = None,
    find_speech: SpeechFinder | None = None,
) -> Iterator[tuple[Utterance, Clip | InputError]]:
    """Each with its audio or its fault, recording by recording, so that each is decoded once."""
    by_recording = defaultdict(list)
    for each in utterances:
        by_recording[each.wav].append(each)
    for entry, group in by_recording.items():
        try:
            if entry is None:
                raise InputError("has no audio; add a wav.scp")
            clip = _clipper(read_recording(entry), rate, find_speech)
        except InputError as error:
            yield from zip(group, repeat(error))
            continue
        for each in group:
            chosen = channel if each.channel is None else each.channel
            try:
                yield each, clip(chosen, each.start, each.end)
            except InputError as error:
                yield each, error


def readable_clips(
    utterances: Iterable[Utterance], rate: int, channel: int | None, faults: list[str] | None
) -> Iterator[tuple[Utterance, Clip]]:
    """`read_clips`, with `note_fault` for the rest: once for a recording, not for each segment."""
    told = None
    for each, clip in read_clips(utterances, rate, channel):
        if not isinstance(clip, InputError):
            yield each, clip
        elif clip is not told:
            told = clip
            note_fault(each, clip, faults)


def note_fault(utterance: Utterance, error: InputError, faults: list[str] | None) -> None:
    """Name the utterance in a refusal, and note it in `faults` or else raise it."""
    if faults is None:
        raise InputError(blame(utterance, error)) from None
    faults.append(blame(utterance, error))


def blame(utterance: Utterance, error: Exception) -> str:
    """A refusal that names the utterance, and the line that lists it."""
    return f"{utterance.origin}: {utterance.id}: {error}".removeprefix(": ")


def clip_of(
    source: str | Path | np.ndarray,
    source_rate: int,
    rate: int,
    channel: int | None = None,
    find_speech: SpeechFinder | None = None,
) -> Clip:
    """The whole of a file, or of an array at `source_rate`."""
    if isinstance(source, str | PathLike):
        return _clipper(audio.read(Path(source)), rate, find_speech)(channel)
    return _clipper(audio.Recording.from_array(source, source_rate), rate, find_speech)(channel)


def _clipper(
    recording: audio.Recording, rate: int, find_speech: SpeechFinder | None
) -> Callable[..., Clip]:
    """Cuts clips from a recording. Each channel is resampled once, when first needed.

    Given `find_speech`, a channel without any is no party, and is not taken for being the loudest.
    """
    whole = cache(partial(recording.channel, rate=rate))
    numbers, by_loudness = range(recording.num_channels), recording.by_loudness()

    @cache
    def speaks(number: int) -> bool:
        return (
            not find_speech or len(numbers) == 1 or holds_speech(whole(number), rate, find_speech)
        )

    @cache
    def is_call() -> bool:
        are_different = hold_different_speech(recording.channels(), recording.rate)
        return are_different and sum(map(speaks, numbers)) > 1

    def clip(channel: int | None, start: float | None = None, end: float | None = None) -> Clip:
        @cache
        def side(number: int) -> Array:
            return whole(number) if start is None else cut(whole(number), rate, start, end or -1)

        def parties() -> list[Array]:
            if not is_call():
                return []
            sides = list(map(side, numbers))
            return sides if start is None or hold_different_speech(sides, rate) else []

        if channel is not None:
            return Clip(recording, side(channel), lambda: [])
        loudest = next(filter(speaks, by_loudness), by_loudness[0])
        if start is not None and is_call() and len(side(loudest)):  # whose turn is it?
            return Clip(recording, max(map(side, filter(speaks, numbers)), key=variance), parties)
        return Clip(recording, side(loudest), parties)

    return clip


def cut(samples: Array, rate: int, start: float, end: float) -> Array:
    """The segment that Kaldi's extract-segments would cut, however short. An end of -1 is open."""
    seconds = len(samples) / rate
    if start >= seconds or end > seconds + MAX_OVERSHOOT:
        raise InputError(
            f"the segment {start:g} to {end:g} s does not fit a recording of {seconds:.3f} s; "
            "correct the times"
        )
    stop = len(samples) if end == -1 else int(end * rate + 0.5)
    return stretch(samples, int(start * rate + 0.5), stop)
