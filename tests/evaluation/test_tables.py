"""What the scoring steps write into RESULTS.md and results.json."""

import html
import re

import numpy as np
import pytest
from markdown_it import MarkdownIt

from dbnivec.errors import InputError
from dbnivec.evaluation.items import SyllableItem, syllable_items, utterance_items
from dbnivec.evaluation.predictions import read_items, write_details, write_predictions
from dbnivec.evaluation.publish import publish
from dbnivec.files import write_json
from dbnivec.kaldi.datadir import Utterance
from tests.evaluation.runs import ODD, made_up_items, results_of, scored

SWEEP = {"mine": 1, "ivector@ivector.dim=20": 0, "ivector@ivector.dim=50": 3, "dbn@a.b=1@c=2": 1}
TONES = {"items": made_up_items(classes="01234"), "paper": "tone"}


def page(exp):
    return (exp / "RESULTS.md").read_text("utf-8")


def test_a_sweep_is_one_table_that_says_how_its_best_row_was_chosen(tmp_path):
    exp = scored(tmp_path, SWEEP, corpus="EmoDB")
    (table,) = [each for each in page(exp).split("## ") if "UA gain" in each]
    assert re.findall(r"^\| (\S+)", table, re.M)[2:] == list(SWEEP)
    assert "best row, ivector@ivector.dim=50, was chosen on the test speakers" in table
    assert "paper" not in table
    assert results_of(exp)["baseline"] == "ivector@ivector.dim=20"


def test_the_baseline(tmp_path):
    def baseline(skills, *options, **how):
        return results_of(scored(tmp_path, skills, *options, **how))["baseline"]

    assert baseline({"best": 1, "dbn": 1}) == "best"
    assert baseline({"commonest_tone": 0, "best": 1}, **TONES) == "best"
    assert baseline(SWEEP, "--baseline=ivector@ivector.dim=50") == "ivector@ivector.dim=50"
    with pytest.raises(InputError, match=r"no row ivector@ivector\.dim=7; choose from mine, "):
        baseline(SWEEP, "--baseline=ivector@ivector.dim=7")


@pytest.mark.parametrize(
    ("corpus", "quoted"),
    [("EmoDB", True), ("my.csv", False), ("data/IEMOCAP", False), ("synthetic demo", False)],
)
def test_only_named_corpora_quote_the_paper(tmp_path, corpus, quoted):
    text = page(scored(tmp_path, {"ivector": 1}, corpus=corpus))
    assert ("56.4 / 57.5" in text) == ("IEMOCAP (WA" in text) == quoted
    text = page(scored(tmp_path, {"p_svm": 1}, corpus="863" if quoted else corpus, **TONES))
    assert ("74.42" in text) == quoted


def test_replaced_files_and_notes_are_named_everywhere(tmp_path):
    write_json(side := tmp_path / "final.svm.json", {"notes": ["The SVM is approximate."]})
    exp = scored(tmp_path, {"ivector": 1}, "--replaced=exp/utt2fold", "--sidecars", side)
    for name in ("RESULTS.md", "results.json", "report.html"):
        assert "exp/utt2fold" in (exp / name).read_text("utf-8")
        assert "The SVM is approximate." in (exp / name).read_text("utf-8")
    assert "exp/utt2fold" in page(exp).split("## ")[1]


def test_users_text_is_text_once_the_markdown_is_rendered(tmp_path):
    exp = scored(tmp_path, {"_x_": 1}, items=made_up_items(classes=ODD), corpus=f"{ODD[3]} #")
    shown = MarkdownIt().enable(["table", "strikethrough"]).render(page(exp))
    assert set(re.findall(r"<(\w+)", shown)) == {
        "h1",
        "h2",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    texts = {html.unescape(each) for each in re.findall(r">([^<]+)</", shown)}
    assert texts >= {*ODD, "_x_", f"Emotion recognition: {ODD[3]} #"}
    assert "\t=1+1" not in (exp / "_x_/predictions.tsv").read_text("utf-8")


def test_a_model_whose_classes_are_not_the_references(tmp_path):
    labels = ["bored", "sad", "sad", "sad"]
    items = utterance_items([Utterance(f"u{n}", "s", label=x) for n, x in enumerate(labels)])
    path = tmp_path / "predictions.tsv"
    write_predictions(path, items, ["angry", "sad"], np.eye(2)[[1, 1, 1, 0]])
    text = publish(tmp_path, items, {"model": {0: path}}, paper="emotion", corpus="c")
    figures = results_of(tmp_path)["systems"]["model"]
    assert (figures["wa"], figures["ua"]) == (50, pytest.approx(100 / 3))
    assert figures["confusion"] == [[0, 0, 0], [0, 0, 1], [1, 0, 2]]
    assert "gain" not in text
    assert "angry" not in text


def test_syllables_have_their_neighbours_and_their_times_in_the_recording(tmp_path):
    utterances = [Utterance("a", "s", "a.wav", "r", 10, -1), Utterance("b", "s", "b.wav")]
    texts = [
        [SyllableItem("a-000", "ni", 2, 0.1, 0.3), SyllableItem("a-001", "hao", 3, 0.3, 0.7)],
        [SyllableItem("b-000", "ma", 0, 0.2, 0.4)],
    ]
    further = {"sex": {"a": "f"}, "start": {"b": "May"}}
    items = syllable_items(utterance_items(utterances, further=further), texts)
    write_details(tmp_path / "syllables.tsv", items, "023", np.eye(3)[[1, 1, 0]])
    table = read_items(tmp_path / "syllables.tsv")
    assert {name: " ".join(cell or "_" for cell in table[name]) for name in table} == {
        "id": "a-000 a-001 b-000",
        "syllable": "ni hao ma",
        "start": "10.1 10.3 0.2",
        "end": "10.3 10.7 0.4",
        "reference": "2 3 0",
        "hypothesis": "2 2 0",
        "probability": "1.000000 1.000000 1.000000",
        "fold": "test test test",
        "speaker": "s s s",
        "audio": "a.wav a.wav b.wav",
        "sex": "f f _",
        "start (corpus)": "_ _ May",
        "previous tone": "_ 2 _",
        "next tone": "3 _ _",
    }
