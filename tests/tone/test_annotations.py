import pytest
from praatio import textgrid

from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance
from dbnivec.tone import annotations
from dbnivec.tone.annotations import Interval
from dbnivec.tone.text import syllables


def intervals(*labels):
    """A fifth of a second each."""
    return [Interval(k / 5, (k + 1) / 5, label) for k, label in enumerate(labels)]


def stretches(given, count):
    return annotations.stretches(given, syllables("la " * count), shift=0.01, frames=200).tolist()


def save(path, name, entries, form="long_textgrid", encoding="utf-8"):
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier(name, entries, 0, 2))
    grid.save(str(path), form, includeBlankSpaces=True)
    path.write_text(path.read_text("utf-8"), encoding, newline="\r\n")


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("tier", ["words", "anna - words"])
def test_words_of_a_textgrid_without_what_is_not_speech(tmp_path, form, encoding, tier):
    entries = intervals("sil", "你好", "spn", "<unk>", "这儿", "，")
    save(tmp_path / "a.TextGrid", tier, entries, form, encoding)
    (tmp_path / "._a.TextGrid").write_bytes(b"\0\5\26\7")
    given = annotations.read(tmp_path, None, None)
    assert stretches(given["a"], 3) == [[20, 40, 2], [80, 100, 1]]


def test_the_tier_wanted_is_named(tmp_path):
    save(tmp_path / "a.TextGrid", "音节", intervals("ni3"))
    with pytest.raises(InputError, match=r"no interval tier 'syllables' or 'words'.*音节.*--tier"):
        annotations.read(tmp_path, None, None)
    assert stretches(annotations.read(tmp_path, "音节", None)["a"], 1) == [[0, 20, 1]]


@pytest.mark.parametrize("text", ["", "not a TextGrid", "item [1]:", "{}", "[1]"])
def test_another_file_named_textgrid_is_refused(tmp_path, text):
    (tmp_path / "a.TextGrid").write_text(text)
    with pytest.raises(InputError, match=r"a\.TextGrid"):
        annotations.read(tmp_path, None, None)


def test_a_ctm_of_kaldis_initials_and_finals(tmp_path):
    phones = intervals("SIL", "zh_B", "ong1_I", "aa_I", "an1_E", "sh", "ix4", "er2_S")
    (tmp_path / "ctm").write_text(";; a comment\n" + annotations.ctm_lines("a", phones[::-1]))
    given = annotations.read(tmp_path / "ctm", None, None)
    assert stretches(given["a"], 4) == [[20, 60, 1], [60, 100, 1], [100, 140, 1], [140, 160, 1]]


@pytest.mark.parametrize("line", ["a 1 0.5 ni3", "a 1 x 0.2 ni3", "a 1 0 nan ni3", "a 1 1 -1 ni3"])
def test_a_bad_ctm_line_is_refused_by_number(tmp_path, line):
    (tmp_path / "ctm").write_text(f"a 1 0 0.2 ni3\n{line}\n")
    with pytest.raises(InputError, match="ctm:2: write"):
        annotations.read(tmp_path / "ctm", None, None)


@pytest.mark.parametrize(
    ("labels", "count", "expected"),
    [
        ("这 儿 好", 2, [[0, 40, 1], [40, 60, 1]]),
        ("这 儿 好", 3, [[0, 20, 1], [20, 40, 1], [40, 60, 1]]),
        ("女 儿 好玩 兒", 4, [[0, 20, 1], [20, 40, 1], [40, 80, 2]]),
        ("zhe4 r5 er2", 2, [[0, 40, 1], [40, 60, 1]]),
        ("zh e4 ee er5", 1, [[0, 80, 1]]),
        ("d ianr3 sh iiir4 zh er4", 3, [[0, 40, 1], [40, 80, 1], [80, 120, 1]]),
        ("silv n i3 sp1 #2 (笑) n2", 2, [[20, 60, 1], [120, 140, 1]]),
    ],
)
def test_erhua_and_pauses_as_corpora_write_them(labels, count, expected):
    assert stretches(intervals(*labels.split()), count) == expected


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_a_time_with_an_exponent_and_no_last_line_break(tmp_path, form):
    path = tmp_path / "a.TextGrid"
    save(path, "words", [(0.125, 1, "你"), (1, 2, "好")], form)
    path.write_text(path.read_text("utf-8").replace("0.125", "6.25e-05").rstrip(), "utf-8")
    assert annotations.read(path, None, None)["a"] == [(6.25e-05, 1, "你"), (1, 2, "好")]


def test_intervals_are_never_cut_to_fit_the_transcript():
    with pytest.raises(InputError, match="has 2 syllables where the transcript has 3"):
        stretches(intervals("ni3", "hao3"), 3)
    with pytest.raises(InputError, match="past the end"):
        stretches([Interval(1.9, 4.0, "ni3")], 1)


def test_a_segment_takes_its_share_of_the_recordings_intervals():
    segment = Utterance("u", "s", wav="talk.wav", recording="talk", start=0.2, end=0.6)
    found = annotations.intervals_of(segment, {"talk": intervals("a1", "ba1", "ma1", "na1")})
    assert stretches(found, 2) == [[0, 20, 1], [20, 40, 1]]


def test_praat_reads_our_textgrids(tmp_path):
    parselmouth = pytest.importorskip("parselmouth")
    tiers = {"syllables": intervals("", 'ni "3"', "好")[1:], "empty": []}
    annotations.write_textgrid(tmp_path / "a.TextGrid", tiers, seconds=1.0)
    grid = parselmouth.read(str(tmp_path / "a.TextGrid"))
    labels = [parselmouth.praat.call(grid, "Get label of interval", 1, k) for k in (1, 2, 3, 4)]
    assert labels == ["", 'ni "3"', "好", ""]


def test_words_that_have_no_interval_get_rows_without_frames():
    given, text = intervals("我们", "学校", "de"), syllables("他和我们的新学校的门")
    found = annotations.stretches(given, text, shift=0.01, frames=200).tolist()
    assert found == [[0, 0, 2], [0, 20, 2], [20, 20, 2], [20, 40, 2], [40, 60, 1], [60, 60, 1]]
