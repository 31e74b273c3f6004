import datetime

import openpyxl
import pytest

from dbnivec.corpus.spreadsheet import read_spreadsheet
from dbnivec.errors import InputError

CLEAN = "path,speaker,label\na/1.wav,说话人甲,angry\nb/1.wav,S2,sad\nb/2.wav,S2,angry\n"


@pytest.fixture
def read(tmp_path):
    for name in ("a/1.wav", "b/1.wav", "b/2.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, encoding="utf-8", column="label", **options):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return read_spreadsheet(tmp_path / "list.csv", column, **options)

    return read


def test_clean_file(read, tmp_path):
    first, _, last = read(CLEAN).utterances
    assert (first.id, first.speaker, first.label) == ("说话人甲-a_1.wav", "说话人甲", "angry")
    assert (last.id, last.wav, last.start) == ("S2-2", str(tmp_path / "b/2.wav"), None)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t").replace("\n", "\r\n"),
        "My study, 2nd wave\n,,\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "sep=;\n" + CLEAN.replace(",", "; ").replace("\n", ";\n"),
        CLEAN.replace("S2,angry", '"S2 ","Angry "'),
        CLEAN.replace("path,speaker,label", "File Name,Speaker_ID,Emotion"),
        CLEAN.replace("path,speaker,label", "文件名,说话人,情绪"),
        CLEAN.replace("/", "\\"),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_as_spreadsheets_save_it(read, text, encoding):
    assert read(text, encoding).utterances == read(CLEAN).utterances


def test_times_and_split(read):
    corpus = read(
        "path;speaker;label;start (s);end;split\n"
        "a/1.wav;x;sad;0,5;1:02,5;Dev\na/1.wav;x;sad;1.070,0;;train\nb/2.wav;y;sad;;;test\n"
    )
    assert [(u.start, u.end) for u in corpus.utterances] == [(0.5, 62.5), (1070, -1)]
    assert [u.speaker for u in corpus.test] == ["y"]


def test_times_that_could_mean_two_things_are_refused(read):
    with pytest.raises(InputError, match="point on line 2 but a comma on line 2"):
        read('path,speaker,label,start,end\na/1.wav,x,sad,0.5,"1,200"')


@pytest.mark.parametrize("cell", ["NaN", "#REF!", "-1"])
def test_a_lost_start_is_not_the_start_of_the_file(read, cell):
    with pytest.raises(InputError, match="csv:2: "):
        read(f"path,speaker,label,start,end\na/1.wav,x,sad,{cell},2")


def test_an_open_quote_loses_no_rows(read):
    with pytest.raises(InputError, match="csv:3: a cell runs on over later rows"):
        read(CLEAN.replace("sad", '"sad'))


def test_every_fault_is_named_at_once(read):
    with pytest.raises(InputError) as refusal:
        read(CLEAN + "c.wav,S2,sad\na/1.wav,S2,\nb/2.wav,S2,sad\n")
    for part in ("csv:5: there is no file", "csv:6: the label is empty", "csv:7: repeats"):
        assert part in str(refusal.value)
    with pytest.raises(InputError, match="no header names the column speaker;"):
        read(CLEAN.replace("speaker", "who"))


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("offset,duration", "0.25,1"),
        ("duration,offset", "1,0.25"),
        ("start,duration", "0.25,1.0"),
        ("onset,offset", "0.25,1.25"),
        ("onset,offset,duration", "0.25,1.25,1"),
        ("offset,end", "0.25,1.25"),
        ("start_sec,end_sec", "0.25,1.25"),
        ("开始时间,结束时间", "0.25,1.25"),
        ("起始时间（毫秒）,时长（秒）", "250,1"),
        ("start (ms),end (ms)", "250,1250"),
        ("startMs,durationMs", "250,1000"),
        ("start,end", "250 ms,1.25 s"),
        ("tmin,tmax", "0.25,1.25"),
        ("Begin Time - hh:mm:ss.ms,End Time - msec", "00:00:00.250,1250"),
        ("start_sample,end_sample,start,end", "4000,20000,0.25,1.25"),
    ],
)
def test_each_way_to_give_a_stretch(read, header, cells):
    (only,) = read(f"path,speaker,label,{header}\na/1.wav,x,sad,{cells}").utterances
    assert (only.start, only.end) == (0.25, 1.25)


@pytest.mark.parametrize(
    ("header", "cells", "kind"),
    [
        ("start_sample", ("4000", "0"), "time"),
        ("Start (frames)", ("25", "0"), "time"),
        ("offset", ("0.25", "0"), "time"),
        ("timestamp", ("0:01-0:02", "0:03-0:04"), "time"),
        ("start,duration_frames", ("1,25", "2,25"), "time"),
        ("end,duration", ("2,1", "3,1"), "time"),
        ("is_test", ("0", "1"), "split"),
        ("usage", ("Training", "Test"), "split"),
        ("outer_fold", ("1", "2"), "fold"),
    ],
)
def test_a_column_that_may_have_to_be_used_is_refused(read, header, cells, kind):
    with pytest.raises(InputError, match=f"looks like a {kind} but is not understood"):
        read(f"path,speaker,label,{header}\na/1.wav,x,sad,{cells[0]}\nb/2.wav,y,sad,{cells[1]}")


def test_further_columns_are_kept_and_named(read):
    corpus = read(
        "File,speaker,label,Gender,duration,start date,Session,text,\n"
        "b/2.wav,x,sad,f,3.5,2024-01-02,1,hello,\na/1.wav,y,sad,NA,2,2024-01-03,2,,\n"
    )
    assert [(u.start, u.end, u.text) for u in corpus.utterances] == [(None, None, None)] * 2
    assert corpus.columns["Gender"] == {"x-2": "f"}
    assert corpus.columns["session"] == {"x-2": "1", "y-1": "2"}
    used, further, sessions = corpus.remarks
    assert used.endswith("used: File (as path), speaker, label")
    assert further.endswith("session, Gender, duration, start date, text")
    assert "--folds session" in sessions


@pytest.mark.parametrize("header", ["text,pinyin", "汉字,拼音"])
def test_pinyin_wins_where_there_is_any(read, header):
    text = f"path,speaker,{header}\na/1.wav,x,行,hang2\nb/2.wav,x,好,\nb/1.wav,x,,nan"
    assert [u.text for u in read(text, column="text").utterances] == ["hang2", "好", "nan"]


def labelled(*labels):
    rows = (f'a/1.wav,x,"{label}",{n},{n + 1}\n' for n, label in enumerate(labels))
    return "path,speaker,label,start,end\n" + "".join(rows)


def test_a_number_is_one_class_and_no_value_is_none(read):
    corpus = read(labelled("1", "1.0", "01", "1,0", "-1", "10", "-0", "none", "NA", "-", "#N/A"))
    assert [u.label for u in corpus.utterances] == ["1"] * 4 + ["-1", "10", "0", "none"]
    assert corpus.skipped == {f"x-1-{n:05d}000": "no label" for n in (8, 9, 10)}
    assert "left out: 3 without a label" in corpus.remarks[-1]
    assert [u.label for u in read(labelled("+", "-")).utterances] == ["+", "-"]


@pytest.mark.parametrize("labels", [("2", "3.75"), ("2,5", "3"), range(40, 100, 3)])
def test_ratings_are_refused_unless_no_label_is_needed(read, labels):
    with pytest.raises(InputError, match="ratings, not classes"):
        read(labelled(*labels))
    assert len(read(labelled(*labels), column=None).utterances) == len(labels)


@pytest.mark.parametrize("names", [("03", "03", "3"), ("3", "3.0", "3"), ("S_01", "s1", "S 01")])
def test_one_speaker_under_two_spellings(read, names):
    text = "path,speaker,label\na/1.wav,{},sad\nb/1.wav,{},sad\nb/2.wav,{},sad".format(*names)
    assert {(u.speaker, u.id.split("-")[0]) for u in read(text).utterances} == {(names[0],) * 2}


def test_speakers_that_only_look_alike_stay_apart(read):
    text = "path,speaker,label\na/1.wav,1_11,sad\nb/1.wav,11_1,sad\nb/2.wav,1_110,sad"
    assert len({u.speaker for u in read(text).utterances}) == 3
    with pytest.raises(InputError, match="csv:4: the speaker 'NA' stands for no value"):
        read(text.replace("1_110", "NA"))


def test_what_is_not_needed_may_be_absent(read):
    assert [u.id for u in read("path\nb/2.wav", column=None).utterances] == ["2"]
    (only,) = read("path,label\nb/2.wav,Sad", training=False).utterances
    assert (only.speaker, only.label) == ("2", "sad")
    first, second = read("wav;text;label\nb/2.wav;好;\na/1.wav;;sad", column=None).utterances
    assert (first.text, first.label, second.text, second.label) == ("好", None, None, "sad")


def test_big5(read):
    text = "path,speaker,label\na/1.wav,x,生氣\nb/2.wav,x,中性"
    assert [u.label for u in read(text, "big5").utterances] == ["生氣", "中性"]


def test_a_workbook(read, tmp_path):
    book, path = openpyxl.Workbook(), tmp_path / "list.xlsx"
    book.active.append(["How to fill in the next sheet"])
    sheet = book.create_sheet("clips")
    header = ["文件名", "说话人", "情绪", "start", "end"]
    for row in (
        ["My study"],
        [],
        header,
        ["a/1.wav", 3, 1, 0.25, datetime.time(0, 1, 2, 500_000)],
        ["b/2.wav", None, "生气"],
        ["b/1.wav", 4, "#N/A"],
    ):
        sheet.append(row)
    sheet.merge_cells("B4:B5")
    book.save(path)
    rows = "a/1.wav,3,1,0.25,62.5\nb/2.wav,3,生气,,\nb/1.wav,4,NA,,"
    same = read("path,speaker,label,start,end\n" + rows)
    found = read_spreadsheet(path, "label").utterances
    assert found == same.utterances
    assert found[1].origin == f"{path}:5"
    book.create_sheet("more").append(header)
    book.save(path)
    with pytest.raises(InputError, match="sheets clips, more each list recordings"):
        read_spreadsheet(path, "label")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match="not a readable workbook"):
        read_spreadsheet(path, "label")


def test_a_cell_may_hold_the_text_of_hours(read):
    text = " ".join(["ni3 hao3"] * 100_000)
    found = read(f"path,speaker,text\na/1.wav,s1,{text}\nb/1.wav,s2,好\n", column="text")
    assert found.utterances[0].text == text
