"""A corpus from a data dir, and from the recipes' own scripts."""

import runpy
from types import SimpleNamespace

import pytest

from dbnivec.corpus.folds import assign_folds
from dbnivec.corpus.listing import Corpus, read_corpus_dir, tidied
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.rearrange import DataDir, combine
from dbnivec.pipeline.corpus import audio_by_stem, named_utterance
from tests.conftest import ROOT

LISTS = {
    "wav.scp": "a a.wav\nb b.wav\nc c.wav",
    "utt2spk": "a 03\nb 3\nc 4",
    "utt2label": "a Sad\nb sad\nc 1.0",
}


def plant(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


def listed(recipe, folder, **options):
    (script,) = (ROOT / "egs" / recipe / "local").glob("prepare_*.py")
    options = {"encoding": None} | options
    exp = SimpleNamespace(options=options, work=folder, path_option=options.get)
    names = runpy.run_path(str(script))
    options["pattern"] = names.get("PATTERN")
    return names["list_corpus"](folder, exp)


def test_a_data_dir_says_what_each_list_is_for(tmp_path):
    more = {
        "utt2fold": "a 1\nb 1\nc 2",
        "spk2gender": "03 m\n3 m\n4 f",
        "utt2lang": "a de",
        "vad.scp": "a x:1\nb x:2\nc x:3",
        "cmvn.scp": "4 y:1",
    }
    corpus = read_corpus_dir(plant(tmp_path, LISTS | more), "label")
    found = [(u.speaker, u.label, u.vad) for u in corpus.utterances]
    assert found == [("03", "Sad", None), ("03", "Sad", None), ("4", "1", None)]
    assert assign_folds(corpus) == {"a": "fold1", "b": "fold1", "c": "fold2"}
    assert corpus.columns == {"gender": {"a": "m", "b": "m", "c": "f"}, "lang": {"a": "de"}}
    assert corpus.remarks[0] == f"{tmp_path}: used: utt2fold, utt2label, utt2spk, wav.scp"
    assert corpus.remarks[2] == f"{tmp_path}: not used: cmvn.scp, vad.scp"
    plant(tmp_path, {"feats.scp": more["vad.scp"]})
    assert read_corpus_dir(tmp_path, "label").utterances[0].vad == "x:1"
    remarks = read_corpus_dir(tmp_path, "label", given_features=False).remarks
    assert remarks[2].endswith("not used: cmvn.scp, feats.scp, vad.scp")
    with pytest.raises(InputError, match="has no text; add one"):
        read_corpus_dir(tmp_path, "text")


def test_combining_keeps_the_sources_of_copies(tmp_path):
    copy = {"wav.scp": "z z.wav", "utt2spk": "z y", "utt2label": "z sad", "utt2uniq": "z a"}
    folders = plant(tmp_path / "plain", LISTS), plant(tmp_path / "copy", copy)
    combined, lost = combine({folder: DataDir.read(folder) for folder in folders})
    combined.write(tmp_path / "both")
    assert not lost
    assert read_corpus_dir(tmp_path / "both", "label").sources == {"z": "a"}


@pytest.mark.parametrize(
    ("files", "kept"),
    [
        ({"DC/a01.wav": "1", "JE/a01.wav": "2"}, ["DC/a01.wav", "JE/a01.wav"]),
        ({"DC/wav/a01.wav": "1", "JE/wav/a01.flac": "2"}, ["DC/wav/a01.wav", "JE/wav/a01.flac"]),
        ({"JE/a01.wav": "1", "a01.wav": "2"}, ["JE/a01.wav", "a01.wav"]),
        ({"DC/a01.wav": "1", "again/DC/a01.wav": "1"}, ["DC/a01.wav"]),
        ({"a01.mp3": "1", "a01.flac": "2"}, ["a01.flac"]),
        ({"AudioMP3/a01.mp3": "1", "AudioWAV/a01.wav": "2"}, ["AudioWAV/a01.wav"]),
        ({"wav/DC/a01.wav": "1", "wav_8k/DC/a01.wav": "2"}, ["wav/DC/a01.wav"]),
    ],
)
def test_namesakes_are_kept_and_copies_count_once(files, kept, tmp_path):
    plant(tmp_path, files)
    (tmp_path / "z/links").mkdir(parents=True)
    (tmp_path / "z/links/a01.wav").symlink_to(tmp_path / kept[0])
    found = [path for _, path in audio_by_stem(tmp_path, r"a\d+", "a01.wav")]
    assert found == [tmp_path / name for name in kept]


def test_namesakes_of_one_speaker_are_refused_by_name(tmp_path):
    utterances = [named_utterance(tmp_path / day / "a.wav", "DC", label="sad") for day in "12"]
    with pytest.raises(InputError, match=r"the id DC-a, \S+/1/a.wav and \S+/2/a.wav"):
        tidied(Corpus("mine", utterances), "label")


@pytest.mark.parametrize(
    ("name", "speaker"),
    [
        ("cdrom1/M00/M00A001.wav", "M00"),
        ("cdrom1/M00/A1.wav", "M00"),
        ("M50_A1.wav", "M50"),
        ("f07-a001.WAV", "F07"),
        ("m1/男M50/wav16/A/A1.pcm", "M50"),
        ("863_F12/half1/A1.wav", "F12"),
    ],
)
def test_863_speakers(name, speaker, tmp_path):
    plant(tmp_path, {name: "", "test.wav": "", "prompts.txt": "A1 你好"})
    corpus = listed("863", tmp_path, prompts=tmp_path / "prompts.txt", headerless="false")
    assert [(u.speaker, u.text) for u in corpus.utterances] == [(speaker, "你好")]
    assert corpus.remarks[0].startswith("not used: 1 file(s)")


def test_iemocap_by_session_and_improvised(tmp_path):
    for n in "12":
        for dialog in (f"Ses0{n}F_impro01", f"Ses0{n}M_script01_1"):
            keys = [f"{dialog}_F000", f"{dialog}_M000"]
            lines = "".join(f"[0 - 1]\t{key}\tsad\t[]\n" for key in keys)
            files = {f"sentences/wav/{dialog}/{key}.wav": "" for key in keys}
            plant(tmp_path / f"Session{n}", files | {f"dialog/EmoEvaluation/{dialog}.txt": lines})
    assert len(listed("iemocap", tmp_path, dialogs="all").utterances) == 8
    corpus = listed("iemocap", tmp_path, dialogs="improvised")
    assert not corpus.skipped
    assert assign_folds(corpus, "session") == {
        "Ses01F_impro01_F000": "fold1",
        "Ses01M-Ses01F_impro01_M000": "fold1",
        "Ses02F_impro01_F000": "fold2",
        "Ses02M-Ses02F_impro01_M000": "fold2",
    }


def test_a_new_data_dir_backs_up_even_a_lone_list(tmp_path):
    for name in ("utt2notes", "frame_shift"):
        (tmp_path / name).write_text("mine")
    DataDir([Utterance("u", "s", "u.wav")], {}, None).write_new(tmp_path)
    for name in ("utt2notes", "frame_shift"):
        assert (tmp_path / ".backup" / name).read_text() == "mine"
        assert not (tmp_path / name).exists()
