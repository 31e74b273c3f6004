"""MP3, M4A, WebM, video and the like, through FFmpeg's libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from dbnivec.audio.containers import MP3_LENGTH_TAG, head
from dbnivec.audio.disk import BLOCK, Array, as_file, collected
from dbnivec.audio.recording import Recording, check_size, joined, rescaled
from dbnivec.audio.refusals import cut_short, not_audio
from dbnivec.errors import InputError

if TYPE_CHECKING:
    from av import AudioFrame, AudioStream
    from av.container import InputContainer

# Left alone, FFmpeg would follow a playlist or a script to other files and to the network.
_SELF_CONTAINED = {
    "format_whitelist": "aac,ac3,aiff,amr,ape,asf,au,avi,caf,eac3,flac,flv,ircam,loas,matroska,"
    "mov,mp3,mpeg,mpegts,nistsphere,ogg,shn,voc,w64,wav,wv",
    "protocol_whitelist": "none",
}
_STATE_THEIR_LENGTH = {"mov", "flac", "nistsphere", "au", "caf"}  # that of others may be a guess
_SLACK_SECONDS = 0.05
# Recorders leave a stray packet at either end, and a tag or a seam costs one.
_STRAY_PACKETS, _STRAY_SHARE = 2, 0.01


def decode(data: Array, name: str) -> Recording:
    with opened(data, name) as container:
        tag = MP3_LENGTH_TAG.match(head(data))
        return sound(container, name, int.from_bytes(tag["frames"], "big") if tag else 0)


@contextmanager
def opened(data: Array, name: str) -> Iterator["InputContainer"]:
    """Refuses a file that has no sound, or whose header puts it past the limits."""
    import av

    try:
        container = av.open(as_file(data), "r", container_options=_SELF_CONTAINED)
    except av.FFmpegError:
        raise not_audio(name, "no known format, or its header is damaged") from None
    with container:
        track = _track(container, name)
        if track.cctx.rate:
            length = (container.duration or 0) * track.cctx.rate // av.time_base
            check_size(name, length, track.cctx.channels, track.cctx.rate)
        try:
            yield container
        except av.FFmpegError as error:
            raise InputError(f"{name}: damaged ({error.strerror}); copy it again") from None


def is_video(container: "InputContainer") -> bool:
    """Whether it has pictures other than a cover."""
    kinds = (each.disposition for each in container.streams.video)
    return any(kind.attached_pic not in kind for kind in kinds)


def sound(container: "InputContainer", name: str, mp3_frames: int = 0) -> Recording:
    """The main sound track, whose rate and channels may change on the way."""
    track, stated_seconds = _track(container, name), 0.0
    if mp3_frames and track.cctx.rate:
        stated_seconds = mp3_frames * track.cctx.frame_size / track.cctx.rate
    elif container.format.name.split(",")[0] in _STATE_THEIR_LENGTH:
        stated_seconds = _seconds(track.duration, track)
    runs = groupby(_frames(container, track, name, stated_seconds), _form)
    return joined(_recording(frames, name, rate, channels) for (rate, channels, _), frames in runs)


def _track(container: "InputContainer", name: str) -> "AudioStream":
    """The one that is marked as the default, or else the first."""
    if not container.streams.audio:
        raise not_audio(name, "it has no sound track")
    tracks = [each for each in container.streams.audio if each.codec_context]
    if not tracks:
        raise not_audio(name, "its coding is unknown")
    return max(tracks, key=lambda each: each.disposition.default in each.disposition)


def _seconds(ticks: int | None, track: "AudioStream") -> float:
    return float((ticks or 0) * (track.time_base or 0))


def _frames(
    container: "InputContainer", track: "AudioStream", name: str, stated_seconds: float
) -> Iterator["AudioFrame"]:
    import av

    packets, lost, seconds, end = 0, 0, 0.0, 0
    for packet in container.demux(track):
        packets += 1
        end = max(end, (packet.pts or 0) + (packet.duration or 0))
        try:
            for frame in track.cctx.decode(packet):
                seconds += frame.samples / frame.rate
                yield frame
        except av.FFmpegError:
            lost += 1
        if not packet.size and packet.dts is None:
            break  # the end. Past it, PyAV trips over any track that began in mid-file
    if not seconds:
        raise not_audio(name, "its sound track is empty")
    reached = max(seconds, _seconds(end, track))
    if reached < stated_seconds - _SLACK_SECONDS:
        raise cut_short(name, round(reached, 2), round(stated_seconds, 2), "s")
    if lost > _STRAY_PACKETS + _STRAY_SHARE * packets:
        raise InputError(f"{name}: damaged in {lost} of its {packets} packets; copy it again")


def _form(frame: "AudioFrame") -> tuple[int, int, str]:
    return frame.rate, frame.layout.nb_channels, frame.format.name


def _recording(frames: Iterator["AudioFrame"], name: str, rate: int, channels: int) -> Recording:
    """From frames of one form. They are converted in blocks, which is far quicker than singly."""
    import av

    queue, to_floats = av.AudioFifo(), av.AudioResampler("flt")

    def converted() -> Iterator[np.ndarray]:
        check_size(name, queue.samples_written, channels, rate)
        return (x.to_ndarray().reshape(-1, channels) for x in to_floats.resample(queue.read()))

    def pieces() -> Iterator[np.ndarray]:
        for frame in frames:
            if queue.samples >= BLOCK:
                yield from converted()
            frame.pts = None  # or the queue would refuse gaps
            queue.write(frame)
        yield from converted()

    return Recording(name, rescaled(collected(pieces(), name), name), rate)
