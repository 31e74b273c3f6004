import struct
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings, mfcc
from dbnivec.kaldi.tables import read_matrices
from dbnivec.kaldi.waves import read_recording
from tests.kaldi.tools import chord, dbnivec, refusal, save

CLEAN = 32768 * chord()


def error_in_db(samples):
    assert samples.dtype == np.float32 and samples.shape == CLEAN.shape
    return 10 * np.log10(np.mean((samples - CLEAN) ** 2) / np.mean(CLEAN**2))


@pytest.mark.parametrize(
    ("name", "subtype", "rate", "allowed_db"),
    [
        ("a.wav", "PCM_16", 16000, -70),
        ("a.wav", "PCM_16", 8000, -60),
        ("a.wav", "PCM_24", 44100, -70),
        ("a.wav", "PCM_32", 22050, -70),
        ("a.wav", "FLOAT", 48000, -70),
        ("a.wav", "ULAW", 8000, -30),
        ("a.flac", "PCM_24", 32000, -70),
        ("a.aiff", "PCM_16", 16000, -70),
        ("a.nist", "PCM_16", 16000, -70),
        ("a.caf", "ALAC_16", 16000, -70),
        ("a.au", "PCM_16", 16000, -70),
        ("a.w64", "PCM_16", 16000, -70),
        ("a.mp3", "MPEG_LAYER_III", 48000, -15),
        ("a.ogg", "VORBIS", 44100, -15),
        ("a.ogg", "OPUS", 48000, -6),
    ],
)
def test_every_coding_and_rate_gives_the_same_samples(name, subtype, rate, allowed_db):
    assert error_in_db(audio.load(save(name, rate=rate, subtype=subtype))) < allowed_db


@pytest.mark.parametrize(
    "array",
    [
        chord(),
        chord().astype(np.float32),
        CLEAN,
        CLEAN.round().astype(np.int16),
        CLEAN.round().astype(int).tolist(),
        (65536 * CLEAN).astype(np.int32),
        np.stack([chord(), chord()]),
        np.stack([0 * chord(), chord()], axis=1),
    ],
)
def test_arrays_come_out_on_the_16_bit_scale(array):
    assert error_in_db(audio.from_array(array, 16000)) < -70


def test_an_mp3_without_a_length_tag_is_read_to_its_end():
    loud_then_silent = np.append(np.random.default_rng(0).uniform(-0.5, 0.5, 4000), np.zeros(60000))
    data = save("a.mp3", loud_then_silent).read_bytes()
    Path("a.mp3").write_bytes(data[data.index(data[:2], data.index(b"Xing")) :])
    assert 64000 <= len(audio.load("a.mp3")) < 66000


def test_headerless_pcm():
    CLEAN.round().astype("<i2").tofile("a.pcm")
    assert error_in_db(audio.load("a.pcm")) < -70


def test_a_corpus_of_mixed_rates_gives_the_same_features():
    save("a.wav", subtype="FLOAT")
    save("b.flac", rate=48000, subtype="PCM_24")
    save("c.wav", rate=8000, subtype="FLOAT")
    Path("wav.scp").write_text("a a.wav\nb b.flac\nc c.wav\n")
    dbnivec("compute-mfcc --high-freq=3400 scp:wav.scp ark:feats.ark")
    a, b, c = (frames[10:-10] for _, frames in read_matrices("ark:feats.ark"))
    assert np.abs(a - b).max() < 0.05 and np.abs(a - c).max() < 0.05


@pytest.mark.parametrize("side", [0, 1])
def test_stereo_takes_the_louder_side_unless_told(side):
    stereo = np.full((16000, 2), 0.3)  # the dead side has an offset, which is not loudness
    stereo[:, side] = chord()
    path = save("a.wav", stereo)
    assert error_in_db(audio.load(path)) < -70
    assert np.ptp(audio.load(path, channel=1 - side)) == 0
    Path("wav.scp").write_text("a a.wav\n")
    dbnivec(f"compute-mfcc --channel={1 - side} scp:wav.scp ark:feats.ark")
    assert np.ptp(dict(read_matrices("ark:feats.ark"))["a"], axis=0).max() < 1e-3
    assert "no channel 2" in refusal("compute-mfcc --channel=2 scp:wav.scp ark:feats.ark")


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("size", [0, 0xFFFFFFFF, 0x7FFFF000])
def test_a_wav_from_a_pipe_gives_all_its_samples(size, subtype):
    data = bytearray(save("a.wav", subtype=subtype).read_bytes())
    at = data.index(b"data") + 4
    data[4:8] = data[at : at + 4] = struct.pack("<I", size)
    Path("a.wav").write_bytes(data)
    assert error_in_db(audio.load("a.wav")) < -70
    assert error_in_db(read_recording("cat a.wav |").mono()) < -70


@pytest.mark.parametrize(
    "name", ["a.wav", "a.flac", "a.ogg", "a.mp3", "a.aiff", "a.nist", "a.rf64"]
)
@pytest.mark.parametrize("share", [0.002, 0.6, 0.9])
def test_a_cut_file_is_refused_by_name(name, share):
    data = save(name).read_bytes()
    Path(name).write_bytes(data[: int(share * len(data))])
    with pytest.raises(InputError, match=f"^{name}: "):
        audio.load(name)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "not audio"),
        (b"<html>Not found</html>\n" * 9, "not audio"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n", "git lfs pull"),
    ],
)
def test_text_named_wav_is_refused(content, cause):
    Path("a.wav").write_bytes(content)
    with pytest.raises(InputError, match=f"^a.wav: .*{cause}"):
        audio.load("a.wav")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_samples_that_are_not_numbers_are_refused(bad):
    samples = chord()
    samples[99] = bad
    with pytest.raises(InputError, match=r"^a\.wav: holds NaN"):
        audio.load(save("a.wav", samples, subtype="FLOAT"))
    with pytest.raises(InputError, match="holds NaN"):
        audio.from_array(samples, 16000)


def test_silence_is_finite_and_under_one_frame_is_left_out(capsys):
    save("silent.wav", np.zeros(8000))
    save("short.wav", chord()[:399])
    save("empty.wav", chord()[:0], rate=44100)
    Path("wav.scp").write_text("empty empty.wav\nshort short.wav\nsilent silent.wav\n")
    for tool in ("compute-mfcc --deltas", "compute-pitch"):
        dbnivec(f"{tool} scp:wav.scp ark:feats.ark")
        ((key, frames),) = read_matrices("ark:feats.ark")
        assert key == "silent" and len(frames) == 48 and np.isfinite(frames).all()
        assert capsys.readouterr().err.count("shorter than one frame") == 2


def test_the_same_input_gives_the_same_features():
    samples = audio.load(save("a.wav"))
    Path("wav.scp").write_text("a a.wav\n")
    dbnivec("compute-mfcc scp:wav.scp ark:plain.ark")
    assert (dict(read_matrices("ark:plain.ark"))["a"] == mfcc(samples, MfccSettings())).all()
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        dbnivec(f"compute-mfcc --dither=1 --seed={seed} scp:wav.scp ark:{name}")
    assert Path("a").read_bytes() == Path("b").read_bytes() != Path("c").read_bytes()


def test_past_the_limits_is_refused_before_resampling():
    with pytest.raises(InputError, match="rate of 1 Hz"):
        audio.load(save("a.wav", chord(), rate=1))
    with pytest.raises(InputError, match="limit of 12 hours"):
        audio.from_array(np.broadcast_to(np.int16(0), 13 * 3600 * 8000), 8000)


@pytest.mark.parametrize("name", ["a.wav", "a.pcm", "a.flac"])
def test_thirteen_hours_are_refused_from_the_header(name):
    samples = 13 * 3600 * 16000
    data = bytearray(save("b" + name[1:].replace("pcm", "wav")).read_bytes())
    if name == "a.wav":
        data[40:44] = struct.pack("<I", 2 * samples)
    if name == "a.flac":
        data[22:26] = struct.pack(">I", samples)
    with Path(name).open("wb") as file:
        file.write(b"" if name == "a.pcm" else data)
        file.truncate(44 + 2 * samples)  # a hole, which takes no room
    tracemalloc.start()
    with pytest.raises(InputError, match=f"^{name}: .*limit of 12 hours"):
        audio.load(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 50e6


def test_find_audio_skips_hidden_files_and_survives_a_link_loop(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("b/x.WAV", "b/._x.WAV", "a.flac", "notes.txt"):
        (tmp_path / name).touch()
    (tmp_path / "b" / "up").symlink_to(tmp_path)
    assert audio.find_audio(tmp_path) == [tmp_path / "a.flac", tmp_path / "b/x.WAV"]
