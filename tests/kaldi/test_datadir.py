from pathlib import Path

import numpy as np
import pytest

from dbnivec import audio
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import (
    Utterance,
    read_data_dir,
    read_features,
    read_waves,
    source_files,
    wav_entry,
    write_data_dir,
)
from dbnivec.kaldi.lists import read_list
from dbnivec.kaldi.validate import validate_data_dir
from dbnivec.kaldi.waves import recording_loaders
from tests.kaldi.tools import chord, dbnivec, refusal, refused, save, shell, write


def make(folder="data", **lists):
    Path(folder).mkdir(exist_ok=True)
    for name, text in lists.items():
        Path(folder, name.replace("_scp", ".scp")).write_bytes(text.encode())
    return Path(folder)


def with_segments(text, wav="a.wav"):
    ids = [line.split()[0] for line in text.splitlines()]
    return make(wav_scp=f"r {wav}\n", segments=text, utt2spk="".join(f"{u} s\n" for u in ids))


def faults_of(folder):
    with pytest.raises(InputError) as caught:
        validate_data_dir(folder)
    return str(caught.value).splitlines()


def ids(folder):
    return [each.id for each in read_data_dir(Path(folder))]


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ("cat a.wav; echo bad sector >&2; exit 3 |", r"status 3 \(bad sector\)"),
        ("no-such-tool a.wav |", "no-such-tool: command not found"),
    ],
)
def test_a_failed_pipe_is_refused_with_its_stderr(entry, cause):
    save("a.wav")
    utterances = read_data_dir(make(wav_scp=f"u {entry}\n", utt2spk="u s\n"))
    refused(read_waves(utterances), f"^data/wav.scp:1: u: .*{cause}")


SEGMENTS = "a r 0 0.25 0\nb r 0.12347 0.77771 1\nc r 0.5 1.49 1\nd r 0.25 -1 0\n"


def test_segments_are_cut_as_kaldi_cuts_them(kaldi):
    save("a.wav", np.stack([chord(), -0.5 * chord()], axis=1))
    ours = {u.id: samples for u, samples in read_waves(read_data_dir(with_segments(SEGMENTS)))}
    table = "ark:extract-segments scp:data/wav.scp data/segments ark:- |"
    theirs = {key: load().mono() for key, load in recording_loaders(table)}
    assert list(ours) == list(theirs) == list("abcd")
    assert all(np.array_equal(ours[key], theirs[key]) for key in ours)


def test_a_60_ms_syllable_is_kept_and_its_recording_is_decoded_once():
    save("a.wav")
    folder = with_segments("a r 0.1 0.16\nb r 0.2 1.5\nc r 0 -1\n", "echo >> calls; cat a.wav |")
    assert [len(samples) for _, samples in read_waves(read_data_dir(folder))] == [960, 12800, 16000]
    assert Path("calls").read_text() == "\n"


def test_late_and_reversed_segments_are_refused_by_line():
    save("a.wav")
    text = "a r 0 1\nb r 0.5 1.51\nc r 0.7 0.2\nd r 1.2 1.3\ne r 0,5 1\nf other 0 1\ng r 0\n"
    places = sorted(fault.split(": ")[0] for fault in faults_of(with_segments(text))[1:])
    assert places == [f"data/segments:{number}" for number in range(2, 8)]


def test_untidy_lists_give_the_same_data_dir_in_byte_order():
    untidy = make(
        wav_scp="\ufeffmüller-1\tc.wav\r\n\r\n13-1  b c.wav \r\nZ-1 z.wav\r\n"
        "1-1\ta.wav\r\na-1 y.wav",
        utt2spk="a-1 a\n1-1 1\n\n  13-1\t13\nmüller-1 müller\nZ-1 Z\n\n",
    )
    write_data_dir(Path("tidy"), read_data_dir(untidy))
    assert read_data_dir(Path("tidy")) == read_data_dir(untidy)
    assert Path("tidy/wav.scp").read_text().startswith("1-1 a.wav\n13-1 b c.wav\nZ-1 z.wav\na-1")
    shell("for f in tidy/*; do LC_ALL=C sort -c $f; done")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_lists_in_other_encodings(encoding):
    folder = make(wav_scp="u a.wav\n", utt2spk="u s\n")
    (folder / "text").write_bytes("u 今天天气很好，我们去公园。\n".encode(encoding))
    assert read_data_dir(folder)[0].text == "今天天气很好，我们去公园。"


def test_every_field_survives_writing_and_reading():
    utterance = Utterance("u", "s", "a.wav", "r", 0.5, -1, 1, "sad", "你 好", "f:1", "v:2", 0.25)
    write_data_dir(Path("data"), [utterance])
    assert read_data_dir(Path("data")) == [utterance]
    write_data_dir(Path("data"), [Utterance("u", "s", "a.wav")])
    assert sorted(path.name for path in Path("data").iterdir()) == ["spk2utt", "utt2spk", "wav.scp"]


def test_a_list_may_stand_under_another_name():
    folder = make(utt2spk="u s\n", given="u theirs:1\n", feats_scp="other ours:1\n")
    assert read_data_dir(folder, renamed={"feats.scp": "given"})[0].feats == "theirs:1"


def faulty():
    save("a.wav")
    Path("cut.wav").write_bytes(Path("a.wav").read_bytes()[:999])
    return make(
        wav_scp="b a.wav\na a.wav\na other.wav\nc a.wav\ne cut.wav\nf gone.wav\n",
        utt2spk="a s\nb s\nd s\ne t\nf t\n",
        spk2utt="s a d\nt b e f\n",
        spk2gender="gone m\ns f\n",
    )


def test_validation_reports_every_fault_at_once():
    assert [fault.split(";")[0] for fault in faults_of(faulty())] == [
        "6 faults",
        "data/wav.scp:3: a is already on line 2",
        "data/wav.scp:4: c is not in utt2spk",
        "data/utt2spk:3: d is not in wav.scp",
        "data/spk2utt: disagrees with utt2spk about b",
        "data/wav.scp:5: e: cut.wav: cut short, 955 of 32000 bytes of audio",
        "data/wav.scp:6: f: gone.wav: No such file or directory",
    ]


def test_fix_repairs_after_a_backup_that_is_never_overwritten():
    before = {path.name: path.read_bytes() for path in faulty().iterdir()}
    failed = shell("validate_data_dir.sh --no-text data", check=False)
    assert failed.returncode == 1 and "Traceback" not in failed.stderr
    shell("fix_data_dir.sh data")
    assert ids("data") == ["a", "b", "e", "f"]
    dbnivec("fix-data-dir --drop-unreadable data")
    assert [(u.id, u.duration) for u in validate_data_dir(Path("data"))] == [("a", 1), ("b", 1)]
    assert Path("data/spk2gender").read_text() == "s f\n"
    assert {path.name: path.read_bytes() for path in Path("data/.backup").iterdir()} == before


def test_fix_changes_nothing_if_nothing_would_be_left():
    make(wav_scp="a a.wav\n", utt2spk="b s\n")
    assert "nothing was changed" in refusal("fix-data-dir data")
    assert Path("data/wav.scp").read_text() == "a a.wav\n"


@pytest.mark.parametrize(
    "name", ["a b.wav", 'it\'s "$HOME" 语音.wav', "a; touch ran |", "$(touch ran)|", "a:12", "a "]
)
def test_a_file_name_never_becomes_a_command(name, tmp_path):
    (tmp_path / "my corpus | $x").mkdir()
    path = save(tmp_path / "my corpus | $x" / name, format="WAV")
    write_data_dir(Path("data"), [Utterance("u", "s", wav_entry(path))])
    ((utterance, samples),) = read_waves(read_data_dir(Path("data")))
    assert np.array_equal(samples, audio.load(path)) and source_files(utterance) == [path]
    assert not Path("ran").exists()


def test_features_of_any_dimension_with_vad():
    frames = np.random.default_rng(0).normal(size=(4, 80))
    write("ark,scp:f.ark,data/feats.scp", {"a": frames, "b": frames, "c": frames[:, :3]})
    write(
        "ark,scp:v.ark,data/vad.scp", {k: np.array([1.0, 0, 1, 0][: 4 - (k == "b")]) for k in "abc"}
    )
    utterances = read_data_dir(make(utt2spk="a s\nb s\nc s\n"))
    _, first = next(read_features(utterances))
    assert first.dtype == np.float32 and np.allclose(first, frames[::2])
    _, vad, dimension = faults_of(Path("data"))
    assert "b: expected 4 vad decisions, found 3" in vad
    assert "feats.scp:3: c: expected features of dimension 80, found 3" in dimension
    assert source_files(utterances[0]) == [Path("f.ark"), Path("v.ark")]


@pytest.fixture
def ten():
    speakers = "aaaaabbbcd"
    utterances = [
        Utterance(f"{s}{i}", s, "a.wav", duration=9.5 - i) for i, s in enumerate(speakers)
    ]
    write_data_dir(Path("data"), utterances)
    make(spk2gender="a f\nb m\nc f\nd m\n", wanted="c\nd m\n", frame_shift="0.01\n")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("data 2", "a2 b7"),
        ("--first data 2", "a0 a1"),
        ("--last data 2", "c8 d9"),
        ("--shortest data 3", "b7 c8 d9"),
        ("--per-spk data 1", "a2 b6 c8 d9"),
        ("--speakers data 10", "a0 a1 a2 a3 a4 b5 b6 b7 c8 d9"),
        ("--spk-list data/wanted data", "c8 d9"),
    ],
)
def test_subset(ten, options, expected):
    dbnivec(f"subset-data-dir {options} part")
    assert ids("part") == expected.split()
    assert list(read_list("part/spk2gender")) == list(read_list("part/spk2utt"))


def test_split_keeps_speakers_whole_and_combine_undoes_it(ten):
    shell("""split_data.sh data 3; combine_data.sh whole data/split3/*
             subset_data_dir.sh whole 10 copy""")
    assert [len(ids(f"data/split3/{n}")) for n in (1, 2, 3)] == [5, 3, 2]
    for name in ("wav.scp", "spk2utt", "utt2dur", "spk2gender", "frame_shift"):
        assert Path("copy", name).read_text() == Path("data", name).read_text()
    assert "4 speakers into 5" in refusal("split-data data 5")
    dbnivec("split-data --per-utt data 5")
    assert ids("data/split5utt/5") == ["c8", "d9"]
    assert "a0 is also in data" in refusal("combine-data twice data whole")


def test_combine_with_and_without_segments(capsys):
    save("a.wav")
    with_segments("a r 0 0.5\n")
    make("plain", wav_scp="b a.wav\n", utt2spk="b t\n", text="b hello\n")
    dbnivec("combine-data both data plain")
    assert [each.duration for each in validate_data_dir(Path("both"))] == [0.5, 1]
    assert "left out text" in capsys.readouterr().out
