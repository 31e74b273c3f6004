"""What `predict` takes and what it writes, with the shipped models and synthetic speech."""

import csv
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from praatio import textgrid

import dbnivec
from dbnivec import audio
from dbnivec.cli import main
from dbnivec.cli.inputs import read_inputs, read_labelled, transcript
from tests.kaldi.test_audio_formats import encode
from tests.kaldi.test_channels import turns
from tests.kaldi.tools import save
from tests.recipes.mandarin import SENTENCES, record

GBK_NAME = os.fsdecode("录音.wav".encode("gbk"))


@pytest.fixture
def predict(tmp_path, monkeypatch, capsys):
    """Gives the answers, or the lines of another format, and keeps `stderr` and `failed`."""
    monkeypatch.chdir(tmp_path)

    def run(model, *words, form="json"):
        run.failed = False
        try:
            main(["predict", "--model", model, "--format", form, *words])
        except SystemExit:
            run.failed = True
        stdout, run.stderr = capsys.readouterr()
        return [json.loads(line) if form == "json" else line for line in stdout.splitlines()]

    return run


def say(path, text="ma1 ma1", speaker=1):
    return record(Path(path), text, speaker)


def write(**lists):
    for name, text in lists.items():
        Path(name.replace("_", ".")).write_text(text, encoding="utf-8")


def names(folder):
    return sorted(path.name for path in Path(folder).iterdir())


def test_a_folders_phone_recordings_are_labelled_and_the_rest_is_counted(predict):
    samples = audio.load(say("in/a.wav"))
    encode("in/b.m4a", "alac", 16000, samples=samples[None] / 32768)
    for name in ("a.txt", "notes.txt", "x.jpg", "y.JPG", ".DS_Store"):
        Path("in", name).touch()
    a, b = predict("emotion", "in")
    assert (a.pop("file"), b.pop("file")) == ("in/a.wav", "in/b.m4a") and a == b
    assert "in: skipped 4 (2 .jpg, " in predict.stderr and not predict.failed


def test_each_party_of_a_call_gets_the_answer_that_it_would_get_alone(predict):
    left, right = turns(*(audio.load(say(f"{n}.wav", SENTENCES[n], 4 * n)) for n in (0, 1)))
    call = np.stack([left // 2, right], axis=1).astype(np.int16)
    save("call.wav", call)
    save("twice.wav", call[:, [1, 1]])
    alone = [dbnivec.load("emotion").predict(side) for side in call.T]
    found, twice = predict("emotion", "call.wav", "twice.wav")
    channels = [{"channel": n} | each for n, each in enumerate(alone)]
    assert found == {"file": "call.wav", **alone[1], "channels": channels}
    assert twice == {"file": "twice.wav", **alone[1]}
    assert predict("emotion", "--channel=0", "call.wav") == [{"file": "call.wav", **alone[0]}]

    files = ["call.wav", "call.wav (channel 0)", "call.wav (channel 1)"]
    expected = [(file, alone[n]["label"]) for file, n in zip(files, (1, 0, 1), strict=True)]
    rows = csv.DictReader(predict("emotion", "call.wav", form="tsv"), delimiter="\t")
    assert [(row["file"], row["label"]) for row in rows] == expected
    assert rows.fieldnames == ["file", "start", "end", "label", *alone[0]["scores"]]
    _, *lines = predict("emotion", "call.wav", form="table")
    assert [tuple(re.split("  +", line)[:2]) for line in lines] == expected
    predict("tone", "--text=ma", "call.wav")
    assert "choose with --channel" in predict.stderr


def test_every_way_of_listing_gives_the_same_answers(predict):
    for n in (0, 1):
        say(f"in/{n}.wav", SENTENCES[n])
    texts = {"a": SENTENCES[0], "b": SENTENCES[1]}
    write(
        list_csv="id,path,text\n"
        + "".join(f"{k},in/{n}.wav,{texts[k]}\n" for n, k in enumerate("ab")),
        paths_csv="path\nin/0.wav\nin/1.wav\n",
        wav_scp="a in/0.wav\nb cat in/1.wav |\n",
        text="".join(f"{key} {text}\n" for key, text in texts.items()),
    )
    model = dbnivec.load("tone")
    expected = [
        model.predict(f"in/{n}.wav", SENTENCES[n], exact_text=True)["syllables"] for n in (0, 1)
    ]

    def syllables(*words):
        return [each.get("syllables") for each in predict("tone", "--exact-text", *words)]

    assert syllables("list.csv") == syllables("wav.scp") == syllables(".") == expected
    write(
        segments="a r0 0 -1\nb r1 0 -1\n", utt2spk="a s\nb s\n", wav_scp="r0 in/0.wav\nr1 in/1.wav"
    )
    assert syllables(".") == expected
    Path("in/0.txt").write_bytes(f"{SENTENCES[0]}\r\n".encode("utf-16"))
    Path("in/1.lab").write_text("0 10 sil\n10 20 爸爸\n20 30 读\n30 40 历史\n40 50 书\n", "utf-8")
    assert (
        syllables("in") == syllables("in/0.wav", "in/1.wav") == syllables("paths.csv") == expected
    )
    assert predict.stderr == ""
    assert [each.text for each in read_labelled(Path("paths.csv"), "text").everything] == [
        *texts.values()
    ]


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("gbk", "妈 马 一 十 是 好 你好 谢谢 一十 八"),
        ("big5", "馬 一 十 是 好 你好"),
        ("utf-8", "妈 é à mā"),
    ],
)
def test_a_transcript_of_one_word_is_read_as_saved(predict, encoding, texts):
    Path("a.wav").touch()
    for text in texts.split():
        Path("a.txt").write_bytes(f"{text}\r\n".encode(encoding))
        assert transcript(*read_inputs(["a.wav"])) == text


def test_a_lone_character_that_fits_two_encodings_is_shown_or_refused(predict):
    say("a.wav", "ma1").with_suffix(".txt").write_bytes("妈".encode("gbk"))
    (found,) = predict("tone", "a.wav")
    assert found["syllables"][0]["character"] == "妈" and "taken to say 妈" in predict.stderr
    Path("a.txt").write_bytes("媽".encode("big5"))  # which as GBK is 洱
    assert "--encoding" in predict("tone", "a.wav")[0]["error"]


def test_labels_and_speakers_come_with_a_data_dir_or_a_spreadsheet(predict):
    say("a.wav")
    write(
        wav_scp="u a.wav",
        utt2spk="u s",
        utt2label="u sad",
        a_csv="id,path,spk,label\nu,a.wav,s,Sad",
    )
    for name in (".", "a.csv"):
        for (each,) in (read_inputs([name]), read_labelled(Path(name), "label").everything):
            assert (each.id, each.speaker, each.label) == ("u", "s", "sad")


def test_a_bad_argument_or_segment_costs_no_other_its_answer(predict):
    say("a.wav")
    write(wav_scp="r a.wav", segments="a r 0 -1\nb r 2 1\nc r 90 99", utt2spk="a s\nb s\nc s")
    found = predict("emotion", "x" * 300, "none.csv", "none.wav", ".")
    assert [each["file"] for each in found if "label" in each] == ["a"] and len(found) == 6
    assert "segments:2: b: " in predict.stderr and "segments:3: c: " in predict.stderr
    assert predict.stderr.count("none.wav") == 1 and predict.failed


def test_a_bad_row_costs_no_other_its_answer(predict):
    say("a.wav")
    say("b.wav")
    write(list_csv="path,end\na.wav,\ngone.wav,\na.wav,\nb.wav,soon\n,1\nb.wav,\n")
    found = predict("emotion", "list.csv")
    assert [each["file"] for each in found if "label" in each] == ["a", "b"] and predict.failed
    assert [each["file"] for each in found[-3:]] == ["a", "gone", "b"]
    assert sorted(re.findall(r"error: list.csv:(\d)", predict.stderr)) == ["3", "4", "5", "6"]


@pytest.mark.parametrize("form", ["json", "tsv", "table"])
def test_odd_names_and_long_ids_are_labelled(predict, form):
    try:
        say(f"in/{GBK_NAME}")
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    say("in/a:1 |.wav")
    ids = ["录" * 300 + "1", "录" * 300 + "2", "../up"]
    write(ids_scp="".join(f"{key} {say('a.wav')}\n" for key in ids))
    found = predict("tone", "--text=ma", "--textgrid=out", "in", "ids.scp", form=form)
    assert not predict.failed and len(found) == 5 + (form != "json")
    files = [each["file"] if form == "json" else each for each in found[-5:]]
    assert files[1].startswith("in/\u00bc\\xd2\\xf4.wav") and files[3].startswith(ids[1])
    assert len(names("out")) == 5 and Path("out", GBK_NAME).with_suffix(".TextGrid").exists()


def test_inputs_of_one_name_get_a_textgrid_each(predict):
    files = ["a/x.wav", "b/x.wav", "b/x.2.wav", "c/X.wav", "d/x.wav"]
    for count, path in zip([1, 2, 3, 4, 1], files, strict=True):
        say(path, "ma1 " * count).with_suffix(".txt").write_text("ma1 " * count)
    for _ in range(2):
        predict("tone", "--exact-text", "--textgrid=out", *files)
        grids = {name: textgrid.openTextgrid(f"out/{name}", False) for name in names("out")}
        counts = {name[:-9]: len(grid.getTier("syllables").entries) for name, grid in grids.items()}
        assert counts == {"x": 1, "x.3": 2, "x.2": 3, "X.4": 4, "x.5": 1}
        assert "b/x.wav: is in out/x.3.TextGrid" in predict.stderr


def test_no_file_is_overwritten_and_a_rerun_adds_none(predict):
    words = "tone", "--text=ma ma", "--textgrid=.", "--plot=.", str(say("x.wav"))
    write(x_png="the user's own")
    for _ in range(2):
        predict(*words)
        assert names(".") == ["x.TextGrid", "x.new.png", "x.png", "x.wav"]
        assert "x.wav: is in x.new.png" in predict.stderr and not predict.failed
    ours = Path("x.TextGrid").read_text()
    write(x_TextGrid=ours.replace('"ma"', '"me"'))
    shutil.copy("x.TextGrid", "x.new.TextGrid")
    for _ in range(2):
        predict(*words)
        grids = [path.read_text() for path in sorted(Path().glob("*.TextGrid"))]
        assert grids == [ours.replace('"ma"', '"me"')] * 2 + [ours]
    assert Path("x.png").read_text() == "the user's own" and len(names(".")) == 6
