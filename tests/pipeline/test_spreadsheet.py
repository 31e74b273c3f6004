import pytest

from dbnivec.errors import InputError
from dbnivec.pipeline.spreadsheet import read_spreadsheet

CLEAN = "path,speaker,label\na/1.wav,说话人甲,angry\nb/1.wav,S2,sad\nb/2.wav,S2,angry\n"


@pytest.fixture
def read(tmp_path):
    for name in ("a/1.wav", "b/1.wav", "b/2.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()

    def read(text, encoding="utf-8"):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return read_spreadsheet(tmp_path / "list.csv", "label")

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


def test_every_fault_is_named_at_once(read):
    with pytest.raises(InputError) as refusal:
        read(CLEAN + "c.wav,S2,sad\na/1.wav,S2,\nb/2.wav,S2,sad\n")
    for part in ("csv:5: there is no file", "csv:6: the label is empty", "csv:7: repeats"):
        assert part in str(refusal.value)
    with pytest.raises(InputError, match="no header names the column speaker;"):
        read(CLEAN.replace("speaker", "who"))
