"""A long recording is kept on disk and read in blocks. That changes no sample and no refusal."""

import os
import re
import tempfile
import tracemalloc
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

from dbnivec import audio
from dbnivec.audio import decoding, disk, ffmpeg, spectra
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.tables import TableWriter
from dbnivec.kaldi.waves import read_clips, read_recording
from tests.kaldi.test_audio_formats import COVER, encode
from tests.kaldi.tools import chord, save, write


@pytest.fixture
def make_long(monkeypatch):
    """Once this is called, every file counts as long."""

    def shrink():
        monkeypatch.setattr(disk, "IN_MEMORY", 1000)
        monkeypatch.setattr(decoding, "_LARGE", 1000)
        for module in (disk, ffmpeg, spectra):
            monkeypatch.setattr(module, "BLOCK", 3001)

    return shrink


def stereo(rate):
    return np.stack([0.1 * chord(rate)[::-1], chord(rate)], axis=1)


def streamed(data):
    return (
        data[:4] + bytes(4) + re.sub(rb"data....", b"data\0\0\0\0", data[8:], count=1, flags=re.S)
    )


FILES = {
    "16 bits": lambda: save("a.wav", stereo(44100), 44100).read_bytes(),
    "streamed": lambda: streamed(save("a.wav", subtype="PCM_24").read_bytes()),
    "large floats": lambda: save(
        "a.wav", np.geomspace(1, 9000, 9000), subtype="FLOAT"
    ).read_bytes(),
    "GSM": lambda: save("a.wav", rate=8000, subtype="GSM610").read_bytes(),
    "FLAC": lambda: save("a.flac", stereo(8000), 8000).read_bytes(),
    "Vorbis": lambda: save("a.ogg").read_bytes(),
    "Opus": lambda: save("a.ogg", subtype="OPUS").read_bytes(),
    "MP3": lambda: COVER + save("a.mp3", stereo(48000), 48000).read_bytes(),
    "M4A": lambda: encode("a.m4a", "aac", 44100, "stereo").read_bytes(),
    "WebM": lambda: encode("a.webm", "libopus").read_bytes(),
    "video": lambda: encode("a.mp4", "aac", video="mpeg4").read_bytes(),
    "joined WAV": lambda: FILES["16 bits"]() + save("a.wav").read_bytes(),
    "joined Ogg": lambda: 2 * FILES["Opus"]() + FILES["Vorbis"](),
    "joined MP3": lambda: save("a.mp3").read_bytes() + 2 * FILES["MP3"](),
}


@pytest.mark.parametrize("kind", FILES)
def test_the_samples_and_refusals_are_those_of_a_short_file(kind, make_long, capfd):
    Path("whole").write_bytes(data := FILES[kind]())
    Path("cut").write_bytes(data[:-700])

    def outcomes():
        for entry in ("whole", "cat whole |", "cut"):
            try:
                yield read_recording(entry).mono().tobytes()
            except InputError as error:
                yield re.sub(r"\d+", "N", str(error))  # of the whole file, or of its last part

    expected = list(outcomes())
    make_long()
    assert isinstance(read_recording("whole").samples, disk.DiskArray)
    assert list(outcomes()) == expected and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("rate", [8000, 44100, 48000])
def test_resampling_in_blocks_is_resampling_at_once(rate, make_long):
    samples = np.random.default_rng(0).integers(-9000, 9000, 3 * rate + 1, np.int16)
    make_long()
    at_once = soxr.resample(samples.astype(np.float32), rate, 16000)
    assert np.array_equal(audio.load(save("a.wav", samples, rate)), at_once)


def test_a_search_by_blocks_finds_what_one_search_finds(make_long):
    make_long()
    data = np.random.default_rng(0).integers(97, 100, 40000, np.uint8)
    pattern = re.compile(rb"ab.{0,20}ca")
    assert list(disk.matches(pattern, data)) == [x.start() for x in pattern.finditer(data.data)]


def test_spectra_by_blocks_are_of_every_frame(make_long):
    whole = np.vstack([*spectra.power_spectra(chord(), 16000)[1]])
    make_long()
    assert (
        len(whole) == 30 and (np.vstack([*spectra.power_spectra(chord(), 16000)[1]]) == whole).all()
    )


@pytest.mark.parametrize("entry", ["a.wav", "a.flac", "cat a.wav |", "a.ark:2"])
def test_segments_of_a_long_recording_take_little_memory_and_leave_no_file_open(entry, monkeypatch):
    monkeypatch.setattr(disk, "IN_MEMORY", 2**20)
    monkeypatch.setattr("dbnivec.kaldi.streams._PIECE", 2**18)
    second = (32768 * chord(8000)).astype(np.int16)
    path = save("a.flac" if "flac" in entry else "a.wav", np.tile(second, 900), 8000)
    Path("a.ark").write_bytes(b"a " + path.read_bytes())
    segments = [Utterance(str(at), "s", entry, start=at, end=at + 1) for at in (1, 898)]
    before = len(os.listdir("/dev/fd"))  # noqa: PTH208
    tracemalloc.start()
    found = [clip.samples for _, clip in read_clips(segments, 16000)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8e6  # its samples take 58 MB
    assert len(os.listdir("/dev/fd")) <= before  # noqa: PTH208
    expected = soxr.resample(np.tile(second, 3).astype(np.float32), 8000, 16000)[16000:32000]
    assert np.abs(np.array(found) - expected).max() < 0.1


def test_a_full_disk_and_a_file_that_shrinks_are_refused(make_long, monkeypatch):
    make_long()
    recording = audio.read(save("a.wav"))
    soundfile.write("a.wav", chord()[:99], 16000)
    with pytest.raises(InputError, match=r"^a\.wav: cut short"):
        recording.mono()
    monkeypatch.setattr(tempfile, "TemporaryFile", partial(Path("/dev/full").open, "wb"))
    with pytest.raises(InputError, match=r"^a\.flac: .* has no room .* set TMPDIR"):
        audio.load(save("a.flac"))


@pytest.mark.parametrize("form", ["ark", "ark,t"])
def test_a_matrix_on_disk_is_written_as_it_would_be_from_memory(form):
    matrix = np.random.default_rng(0).standard_normal((2500, 3), np.float32)
    with TableWriter(f"{form}:x.ark") as writer:
        writer.write_rows("x", disk.DiskArray(len(matrix), lambda a, b: matrix[a:b]))
    write(f"{form}:y.ark", {"x": matrix})
    assert Path("x.ark").read_bytes() == Path("y.ark").read_bytes()
