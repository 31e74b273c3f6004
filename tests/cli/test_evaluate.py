"""`evaluate`, with the shipped models and synthetic speech."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, recall_score

import dbnivec
from tests.bundles.test_answers import FOLDER
from tests.kaldi.tools import save
from tests.recipes.mandarin import SENTENCES, record
from tests.recipes.running import rows, write_csv

LABELS = ["angry", "sad", "=odd", "sad", "angry", "neutral"]


@pytest.fixture
def listed(command):
    paths = [record(Path(f"{n}.wav"), SENTENCES[n % 5], n) for n in range(len(LABELS))]
    return [[path, f"s{n % 2}", LABELS[n]] for n, path in enumerate(paths)]


def results():
    return json.loads(Path("out/results.json").read_text())


def contents():
    return {path: path.read_bytes() for path in Path("out").rglob("*") if path.is_file()}


def test_classes_that_only_one_side_has_and_unusable_files(listed, command):
    Path("bad.wav").write_text("not audio")
    save("silent.wav", np.zeros(8000, np.int16))
    shutil.copy("0.wav", "sp0.9-0.wav")
    others = [[f"{name}.wav", "s0", "angry"] for name in ("bad", "gone", "silent", "sp0.9-0")]
    sheet = write_csv(Path("set.csv"), listed + others)
    printed = command("evaluate", "--model=emotion", "--out=out", sheet, ok=False)
    found, answers = results(), [dbnivec.load("emotion").predict(path) for path, *_ in listed]
    assert found["skipped_by_reason"] == {"bad file": 2, "no speech": 1, "augmented copy": 1}
    assert found["model_lacks"] == ["=odd"] and "The model lacks =odd" in printed
    assert found["set_lacks"] == ["disgusted", "fearful", "happy"]
    assert "training corpus" not in printed and len(rows(Path("out/skipped.tsv"))) == 4

    def assert_scores(figures, references, hypotheses):
        ua = recall_score(references, hypotheses, labels=[*set(references)], average="macro")
        expected = 100 * accuracy_score(references, hypotheses), 100 * ua
        assert (figures["wa"], figures["ua"]) == pytest.approx(expected, abs=0.01)

    assert_scores(found["systems"]["emotion"], LABELS, [each["label"] for each in answers])
    among = [max(["angry", "neutral", "sad"], key=each["scores"].get) for each in answers]
    assert_scores(found["on_shared_classes"], LABELS[:2] + LABELS[3:], among[:2] + among[3:])


def test_a_data_dirs_capitals_and_a_set_with_no_class_in_common(listed, command):
    Path("wav.scp").write_text("a 0.wav\nb 1.wav\n")
    Path("utt2spk").write_text("a s\nb s\n")
    Path("utt2label").write_text("a ANGRY\nb Sad\n")
    command("evaluate", "--model=emotion", "--out=out", ".")
    assert [row["reference"] for row in rows(Path("out/predictions.tsv"))] == ["angry", "sad"]
    Path("utt2label").write_text("a high\nb low\n")
    assert "adapt" in command("evaluate", "--model=emotion", "--out=out", ".", ok=False)


def test_only_its_own_unchanged_files_are_replaced(listed, command):
    words = "evaluate", "--model=emotion", "--out=out"
    Path("out").mkdir()
    Path("out/notes.txt").write_text("mine")
    command(*words, write_csv(Path("all.csv"), listed))
    command(*words, write_csv(Path("two.csv"), listed[:2]))
    assert results()["scored"] == 2 and Path("out/notes.txt").read_text() == "mine"
    for name in ("RESULTS.md", "results.json"):
        Path("out", name).write_text("my notes")
        before = contents()
        assert f"out/{name}" in command(*words, "all.csv", ok=False)
        assert contents() == before
    Path("out/.evaluate.json").unlink()  # as in a recipe's exp/
    assert "out/predictions.tsv" in command(*words, "all.csv", ok=False)


def test_the_training_corpus_is_told_by_its_name(listed, command):
    path = record(Path("Crema_D/AudioWAV/x.wav"), SENTENCES[0], 1)
    sheet = write_csv(Path("set.csv"), [*listed[:2], [path, "s", "sad"]])
    assert "training corpus" in command("evaluate", "--model=emotion", "--out=out", sheet)
    assert "training corpus" in Path("out/report.html").read_text("utf-8")
    bundle, sheet = FOLDER / "format1/emotion_ivector", write_csv(Path("emotions.csv"), listed)
    assert "training corpus" in command("evaluate", "--model", bundle, "--out=out", sheet)


def test_tones_from_transcripts_beside_the_audio_and_only_the_test_rows(command):
    for name, text in {"a": "ma1 ma3", "b": "ma4", "c": "ma2", "d": "ma"}.items():
        record(Path(f"{name}.wav"), text.replace("ma", "ma1") if name == "d" else text, 1)
        Path(f"{name}.txt").write_text(text)
    shutil.copy("a.wav", "e.wav")
    Path("e.txt").write_bytes(b"\x81")
    lines = [[f"{name}.wav", "train" if name == "c" else "Test"] for name in "abcde"]
    sheet = write_csv(Path("set.csv"), lines, "path,split")
    printed = command("evaluate", "--model=tone", "--out=out", sheet, ok=False)
    assert "has no tones" in printed and "e.txt: cannot tell how" in printed
    found = [(row["id"], row["reference"]) for row in rows(Path("out/predictions.tsv"))]
    assert found == [("a-000", "1"), ("a-001", "3"), ("b-000", "4")]
