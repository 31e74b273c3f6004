"""`adapt`: its maths on random vectors, and the command on synthetic speech."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import dbnivec
from dbnivec.models import adaptation
from dbnivec.models.adaptation import Examples, fit_adapter, held_out_hypotheses
from tests.bundles.test_answers import FOLDER
from tests.recipes.mandarin import record
from tests.recipes.running import write_csv

BUNDLE = FOLDER / "format1/emotion_best"


def about(bundle):
    return json.loads(Path(bundle, "model.json").read_text())


def test_without_a_class_in_common_it_is_logistic_regression(monkeypatch):
    rng, labels = np.random.default_rng(0), np.repeat([0, 1, 2], 20)
    vectors = (rng.normal(size=(60, 8)) + np.eye(8)[labels]) * rng.uniform(1, 9, 8) + 5
    examples = Examples(vectors, rng.dirichlet([1, 1], 60), labels)
    monkeypatch.setattr("dbnivec.models.standardiser.DEVIATION_FLOOR", 0)
    found = fit_adapter(examples, ["x", "y"], ["a", "b", "c"], balanced=True)
    scaled = (vectors - vectors.mean(0)) / vectors.std(0) / np.sqrt(8 * adaptation.PENALTY)
    scaled = np.column_stack([scaled, np.ones(60)])  # the biases are penalised too
    peer = LogisticRegression(fit_intercept=False, tol=1e-8).fit(scaled, labels)
    expected = peer.predict_proba(scaled)
    np.testing.assert_allclose(found.probabilities(examples.analysis), expected, atol=3e-3)


def test_the_old_answers_serve_by_name_and_for_a_class_without_examples():
    labels = np.arange(60) % 3
    examples = Examples(np.zeros((60, 4)), 0.7 * np.eye(4)[3 - labels] + 0.075, labels)
    found = fit_adapter(examples.where(labels < 2), [*"xcba"], [*"abc"], balanced=False)
    assert found.probabilities(examples.analysis).argmax(1).tolist() == labels.tolist()


def test_a_speakers_labels_cannot_reach_that_speakers_hypotheses():
    rng, speakers = np.random.default_rng(0), np.repeat(np.arange(12), 5)
    vectors = rng.normal(size=(12, 30))[speakers] + rng.normal(0, 0.1, (60, 30))
    examples = Examples(vectors, rng.dirichlet([9, 9], 60), speakers % 2)
    two = ["a", "b"]
    flipped = examples._replace(labels=examples.labels ^ (speakers == 3))
    one, other = (held_out_hypotheses(x, speakers, two, two, True) for x in (examples, flipped))
    assert (one == other)[speakers == 3].all() and (one == examples.labels).mean() < 0.8


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Path, speaker and text: three voices say four tones, twice."""
    folder = tmp_path_factory.mktemp("clips")
    texts = [f"{base}{tone}" for base in ("ma", "shi") for tone in "1234"]
    return [(record(folder / f"{n}{x}.wav", x, n), f"s{n}", x) for n in range(3) for x in texts]


def test_new_classes_and_then_others(clips, command):
    first = write_csv(Path("a.csv"), [(*x[:2], x[2][:-1]) for x in clips[:16]])
    printed = command("adapt", "--model", BUNDLE, first, "one")
    assert "held-out speakers: 2 speakers" in printed and "gains ma, shi" in printed
    model, record = dbnivec.load("one"), about("one")["adaptation"]
    assert [model.predict(x[0])["label"] for x in clips[16:]] == ["ma"] * 4 + ["shi"] * 4
    assert (about("one")["system"], record["clips"]) == ("best, adapted", 16)
    assert record["held_out"]["before"]["ua"] == 0 and about("one")["held_out"]["ua"] > 80
    assert (model.embed(clips[0][0]) == dbnivec.load(BUNDLE).embed(clips[0][0])).all()
    assert "adapted to 16 of these" in command("evaluate", "--model=one", "--out=out", first)

    lines = [(x[0], "ma" if "ma" in x[2] else "其他") for x in clips[8:]]
    printed = command("adapt", "--model=one", write_csv(Path("b.csv"), lines, "path,label"), "two")
    assert "speakers are not all named" in printed and "adapted to 8 of these" in printed
    assert dbnivec.load("two").predict(clips[7][0])["label"] == "其他"
    assert about("two")["adaptation"]["earlier"] == record
    assert about("two")["adaptation"]["sha256"] == about("one")["sha256"]


def test_a_loss_is_announced(clips, command):
    """Each speaker contradicts the other, so that what is fitted to one fails on the other."""
    lines = [(*x[:2], ["angry", "sad"][("ma" in x[2]) ^ (x[1] == "s0")]) for x in clips[:16]]
    printed = command("adapt", "--model", BUNDLE, write_csv(Path("a.csv"), lines), "new")
    assert "makes the model worse" in printed
    assert "worse" in about("new")["adaptation"]["notes"][-1]


def test_tones_of_one_speaker(clips, command):
    """The labels swap the first and fourth tones, so only adapting can get them right."""
    swapped = [(path, "s", text.translate({49: 52, 52: 49})) for path, _, text in clips]
    sheet = write_csv(Path("a.csv"), swapped[:16], "path,speaker,text")
    printed = command("adapt", "--model=tone", sheet, "new")
    assert "there is one speaker" in printed and "may be worse at, tone 0" in printed
    model = dbnivec.load("new")
    heard = [model.predict(path, text)["syllables"][0] for path, _, text in swapped[16:]]
    assert [each["tone"] for each in heard] == [4, 2, 3, 1] * 2
    assert model.classes == tuple("01234")


def test_refusals(clips, command):
    lines = [(*x[:2], x[2][:-1]) for x in clips]
    for few in (lines[:6], [x for x in lines if x[2] == "ma"]):
        sheet = write_csv(Path("a.csv"), few)
        assert "at least 10" in command("adapt", "--model", BUNDLE, sheet, "new", ok=False)
    assert not Path("new").exists()
    command("adapt", "--model", BUNDLE, write_csv(sheet, lines[:12]), "new")
    assert "overwritten" in command("adapt", "--model=new", sheet, "new", ok=False)


def test_100_clips_of_bangla_gain_10_points_on_other_speakers(corpora, command):
    if not (folder := corpora / "banglaser").is_dir():
        pytest.skip("needs banglaser/ among the corpora")
    listed = list(csv.reader((folder / "labels.csv").read_text().splitlines()))[1:]
    shuffled = np.random.default_rng(0).permutation(listed).tolist()
    lines = [(folder / path, int(who), label) for path, who, label, _ in shuffled if int(who) % 3]
    train = [(*x, "train") for x in lines if x[1] < 12][:100]
    test = [(*x, "test") for x in lines if x[1] > 12][:150]
    sheet, scores = write_csv(Path("a.csv"), train + test, "path,speaker,label,split"), []
    old = FOLDER / "format2/first_shipped"  # today's was trained on BanglaSER
    command("adapt", "--model", old, sheet, "new")
    for model in (old, "new"):
        assert "flatter" not in command("evaluate", "--model", model, "--out=out", sheet)
        (figures,) = json.loads(Path("out/results.json").read_text())["systems"].values()
        scores.append(figures["ua"])
    assert scores[1] > scores[0] + 10
