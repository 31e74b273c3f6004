"""Phone recordings, video, joined files and the like. All of the audio is synthetic."""

import socket
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile

from dbnivec import audio
from dbnivec.audio import decoding, disk
from dbnivec.errors import InputError
from tests.kaldi.tools import chord, save

CLEAN = 32768 * chord()
FAST_START = {"movflags": "faststart"}  # the index first, so that a cut file still opens


def encode(path, codec, rate=48000, layout="mono", video=None, options=None, samples=None):
    """`samples` are channels x samples. The pictures of a `video` outlast the sound."""
    with av.open(path, "w", options=options) as file:
        pictures = video and file.add_stream(video, rate=25, width=32, height=32)
        sound = codec and file.add_stream(codec, rate=rate, layout=layout, bit_rate=128000)
        if pictures:
            black = np.zeros((32, 32, 3), np.uint8)
            for _ in range(40):
                file.mux(pictures.encode(av.VideoFrame.from_ndarray(black)))
            file.mux(pictures.encode(None))
        if sound:
            samples = np.tile(chord(rate), (sound.cctx.channels, 1)) if samples is None else samples
            frame = av.AudioFrame.from_ndarray(samples.astype(np.float32), "fltp", layout)
            frame.rate, frame.pts = rate, 0
            file.mux(sound.encode(frame) + sound.encode(None))
    return Path(path)


def assert_is_the_chord(samples):
    """Give or take the padding that some codings add."""
    assert samples.dtype == np.float32 and abs(len(samples) - len(CLEAN)) < 1200
    assert np.correlate(np.pad(samples, 1200), CLEAN).max() / (CLEAN @ CLEAN) == pytest.approx(
        1, abs=0.1
    )


def id3(*frames):
    body = b"".join(name + len(data).to_bytes(4, "big") + b"\0\0" + data for name, data in frames)
    return b"ID3\3\0\0" + bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0)) + body


PICTURE = np.random.default_rng(0).bytes(60000)
COVER = id3((b"APIC", b"\0image/jpeg\0\3\0" + PICTURE))


@pytest.mark.parametrize(
    ("name", "codec", "how"),
    [
        ("a.m4a", "aac", {"rate": 44100, "layout": "stereo"}),
        ("a.m4a", "alac", {}),
        ("a.m4a", "aac", {"options": {"movflags": "frag_keyframe+empty_moov"}}),  # as Safari's
        ("a.aac", "aac", {}),
        ("a.webm", "libopus", {}),
        ("a.webm", "libopus", {"options": {"live": "1"}}),  # as Chrome's, with no length
        ("a.wma", "wmav2", {"rate": 44100}),
        ("a.wav", "mp3", {}),
        ("a.oga", "flac", {}),
        ("a.mp4", "aac", {"video": "mpeg4"}),
        ("a.mov", "pcm_s24le", {"video": "mpeg4"}),
        ("a.mkv", "ac3", {"video": "mpeg4"}),
        ("a.avi", "mp3", {"video": "mpeg4"}),
        ("a.ts", "mp2", {"video": "mpeg2video"}),
    ],
)
def test_phone_recordings_and_video_are_found_and_decoded(name, codec, how, capfd):
    encode(name, codec, **how)
    (path,) = audio.find_audio(Path())
    assert_is_the_chord(audio.load(path))
    assert_is_the_chord(audio.load(path.rename("misnamed.wav")))
    assert capfd.readouterr() == ("", "")


def test_channels_keep_their_order():
    encode("a.m4a", "aac", layout="stereo", samples=np.stack([0 * chord(48000), chord(48000)]))
    assert np.abs(audio.load("a.m4a", channel=0)).max() < 30
    assert_is_the_chord(audio.load("a.m4a", channel=1))


def test_a_video_without_sound_is_refused():
    with pytest.raises(InputError, match=r"^a\.mp4: .*no sound track"):
        audio.load(encode("a.mp4", None, video="mpeg4"))


def test_large_files_give_the_same_samples_and_a_video_may_be_any_size(monkeypatch):
    paths = [save("a.wav"), save("a.flac"), save("a.ogg"), save("a.mp3"), encode("a.m4a", "aac")]
    paths.append(encode("a.mp4", "aac", video="mpeg4"))
    expected = [audio.load(path) for path in paths]
    monkeypatch.setattr(decoding, "_LARGE", 0)
    monkeypatch.setattr(disk, "IN_MEMORY", 0)
    assert all(map(np.array_equal, map(audio.load, paths), expected))
    monkeypatch.setattr(decoding, "MAX_BYTES", 0)
    assert np.array_equal(audio.load("a.mp4"), expected[-1])


@pytest.mark.parametrize("share", [0.02, 0.6, 0.9])
@pytest.mark.parametrize(
    ("name", "codec", "how"),
    [
        ("a.m4a", "aac", {}),
        ("a.m4a", "aac", {"options": FAST_START}),
        ("a.webm", "libopus", {}),
        ("a.mp3", "mp3", {}),
        ("a.avi", "mp3", {"video": "mpeg4"}),
    ],
)
def test_a_cut_file_is_refused(name, codec, how, share):
    data = encode(name, codec, **how).read_bytes()
    with pytest.raises(InputError, match=f"^{name}: (cut short|not audio)"):
        audio.decode(data[: int(share * len(data))], name)


def test_a_flac_written_to_a_pipe_gives_all_its_samples():
    data = bytearray(save("a.flac").read_bytes())
    data[22:42] = bytes(20)  # its length and checksum, which are filled in last
    assert np.array_equal(audio.decode(bytes(data), "pipe").mono(), audio.load("a.flac"))


def shortened(samples, size=250):
    """Tony Robinson's shorten, version 2, with no prediction."""

    def rice(value, bits):
        return "0" * (value >> bits) + f"{1 << bits | value % (1 << bits):b}"

    bits = "".join(rice(8, 2) + rice(n, 8) for n in (5, 1, size, 0, 0, 0))  # 16-bit mono
    for block in samples.reshape(-1, size).tolist():
        bits += rice(0, 2) + rice(11, 3)
        bits += "".join(rice(2 * each if each >= 0 else -2 * each - 1, 12) for each in block)
    bits += rice(4, 2)
    bits += "0" * (-len(bits) % 32)
    return b"ajkg\2" + int(bits, 2).to_bytes(len(bits) // 8, "big")


def test_shortened_sphere():
    samples = CLEAN.round().astype(int)
    header = (
        b"NIST_1A\n   1024\nchannel_count -i 1\nsample_count -i 16000\nsample_rate -i 16000\n"
        b"sample_n_bytes -i 2\nsample_byte_format -s2 01\n"
        b"sample_coding -s26 pcm,embedded-shorten-v2.00\nend_head\n"
    )
    data = header.ljust(1024) + shortened(samples)
    assert np.array_equal(audio.decode(data, "a.wv1").mono(), samples)
    with pytest.raises(InputError, match="cut short"):
        audio.decode(data[:20000], "a.wv1")
    with pytest.raises(InputError, match="coding is unknown"):
        audio.decode(data.replace(b"-s26 pcm,", b"-s7 ulaw,"), "a.sph")


@pytest.mark.parametrize(
    "write",
    [
        lambda *how: save("a.mp3", *how),
        lambda *how: save("a.ogg", *how),
        lambda *how: save("a.ogg", *how, subtype="OPUS"),
        lambda *how: save("a.flac", *how),
        lambda *how: save("a.wav", *how),
        lambda *how: save("a.aiff", *how),
        lambda x, rate: encode("a.m4a", "alac", rate, f"{x.shape[1]}c", samples=x.T.copy()),
        lambda x, rate: encode("a.webm", "libopus", rate, f"{x.shape[1]}c", samples=x.T.copy()),
    ],
)
def test_joined_files_are_read_whole_whatever_their_rates_and_channels(write, capfd):
    forms = [(16000, 1), (16000, 1), (48000, 2), (24000, 1)]
    files = [write(np.tile(chord(rate), (n, 1)).T, rate).read_bytes() for rate, n in forms]
    recording = audio.decode(b"".join(files), "joined")
    assert recording.samples.shape == (4 * 48000, 2)
    for channel in (0, 1):
        for second in recording.mono(channel=channel).reshape(4, -1):
            assert_is_the_chord(second)
    assert capfd.readouterr() == ("", "")
    with pytest.raises(InputError, match=r"^joined: "):
        audio.decode(b"".join(files)[: -len(files[-1]) // 3], "joined")


@pytest.mark.parametrize(
    ("name", "options"), [("a.mp3", {"write_xing": "0", "id3v2_version": "0"}), ("a.aac", {})]
)
def test_joined_streams_without_headers(name, options):
    forms = [(44100, "stereo"), (16000, "mono"), (48000, "mono")]
    files = [encode(name, name[2:], *form, options=options).read_bytes() for form in forms]
    samples = audio.decode(b"".join(files), name).mono()
    assert 3 <= len(samples) / 16000 < 3.3
    assert samples @ samples == pytest.approx(3 * CLEAN @ CLEAN, rel=0.15)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (COVER, b"TAG" + bytes(125)),
        (id3((b"TIT2", b"\0" + "录音".encode("gbk")), (b"COMM", b"\0en"), (b"TXXX", b"\7")), b""),
        (COVER[:6] + b"\0\0\0\x09" + COVER[10:], b""),  # sizes that are wrong
        (COVER[:6] + b"\0\x7f\0\0" + COVER[10:], b""),
        (COVER + bytes(5000), bytes(100)),
        (b"", b"APETAGEX" + bytes(24) + PICTURE),
    ],
    ids=["cover", "bad text", "too small", "too large", "padding", "APE"],
)
def test_an_mp3s_tags_change_nothing_and_are_not_talked_about(before, after, capfd):
    tagged = before + save("a.mp3").read_bytes() + after
    for count in (1, 2):
        found = audio.decode(count * tagged, "tagged").mono()
        assert np.array_equal(found, np.tile(audio.load("a.mp3"), count))
    assert capfd.readouterr() == ("", "")


def test_mp3_agrees_with_another_decoder():
    theirs = 32768 * soundfile.read(save("a.mp3"))[0]
    assert np.abs(audio.load("a.mp3") - theirs).max() < 0.5


def test_a_playlist_opens_no_file_and_no_connection():
    secret = encode("secret.ts", "mp2").absolute()
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{}\n#EXT-X-ENDLIST\n"
        for text in (
            "ffconcat version 1.0\nfile secret.ts\n",
            *map(playlist.format, (secret, url)),
        ):
            for name in ("a.m4a", "a.m3u8"):
                Path(name).write_text(text)
                with pytest.raises(InputError, match="not audio"):
                    audio.load(name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize(
    ("name", "codec"), [("a.m4a", "aac"), ("a.webm", "libopus"), ("a.mp3", "mp3"), ("a.aac", "aac")]
)
def test_damage_ends_in_samples_or_a_refusal_and_no_chatter(name, codec, capfd):
    rng = np.random.default_rng(0)
    data = encode(name, codec, samples=chord(48000, 0.1)[None]).read_bytes()
    for _ in range(60):
        damaged = np.frombuffer(data, np.uint8).copy()
        damaged[rng.integers(len(data), size=3)] = rng.integers(256, size=3)
        try:
            assert np.isfinite(audio.decode(damaged.tobytes(), name).samples).all()
        except InputError as error:
            assert str(error).startswith(f"{name}: ") and "\n" not in str(error)
    assert capfd.readouterr() == ("", "")
