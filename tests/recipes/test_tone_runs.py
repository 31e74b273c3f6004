"""The tone systems on a spreadsheet of synthetic recordings, and their exported model."""

import json
import re
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
from praatio import textgrid

import dbnivec
from dbnivec import audio
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.models.svm.classifiers import RbfSvmSettings, calibration_speakers, train_rbf_svm
from dbnivec.pipeline.archives import read_sidecar
from dbnivec.storage import store
from dbnivec.tone.aligner import Aligner
from dbnivec.tone.articulation import Articulation
from dbnivec.tone.classifier import Classifier, ToneDbn
from dbnivec.tone.syllables import TrainingSyllables
from tests.recipes import running
from tests.recipes.declarations import assert_tasks_need_only_their_inputs
from tests.recipes.mandarin import SENTENCES, SYLLABLES, TINY, pinyin, record
from tests.recipes.running import results, rows, run, write_csv

HEADER = "path,speaker,text,split"


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, lines = tmp_path_factory.mktemp("tones"), []
    for speaker, (number, sentence) in product(range(4), enumerate(SENTENCES)):
        path = record(folder / f"{speaker}_{number}.wav", sentence, speaker)
        lines.append([path, f"s{speaker}", pinyin(sentence), "test" if speaker == 3 else "train"])
    (folder / "silent.wav").write_bytes(audio.encode_wav(np.zeros(8000), 16000))
    bad = {"silent.wav": "你好", "latin.wav": "用 GPS 找", "toneless.wav": "ni hao"}
    for speaker, name in enumerate(list(bad)[1:]):
        record(folder / name, "你好", speaker)
    lines += [[folder / name, "s0", text, "train"] for name, text in bad.items()]
    (folder / "tiny.toml").write_text(TINY)
    options = ["--config", folder / "tiny.toml", "--nj", 1]
    corpus = write_csv(folder / "corpus.csv", lines, HEADER)
    run("tone_csv", folder / "work", "--corpus", corpus, "--export", "dbn_svm", *options)
    return SimpleNamespace(folder=folder, lines=lines, options=options, exp=folder / "work/exp")


@pytest.fixture(scope="module")
def model(trained):
    return dbnivec.load(trained.exp / "dbn_svm/test/model")


def test_the_papers_tables_and_what_was_skipped(trained):
    found, page = results(trained.exp.parent), (trained.exp / "RESULTS.md").read_text("utf-8")
    assert list(found["systems"]) == ["commonest_tone", "p_svm", "pa_svm", "dbn_svm"]
    assert found["scored"] == SYLLABLES
    assert re.findall(r"## Table (\d)", page) == list("23456")
    assert "spoken tones" in page
    assert "Mean pitch contour" in (trained.exp / "report.html").read_text("utf-8")
    reasons = {row["id"]: row["reason"] for row in rows(trained.exp / "skipped.tsv")}
    assert list(reasons) == ["s0-latin", "s0-silent", "s0-toneless"]
    assert "GPS" in reasons["s0-latin"]


def test_the_control_gives_each_syllable_its_training_tones(trained):
    first = rows(trained.exp / "commonest_tone/predictions.tsv")[0]  # ma: once each 1, 0 and 3
    assert [float(first[tone]) for tone in "01234"] == pytest.approx(
        [1 / 3, 1 / 3, 0, 1 / 3, 0], abs=1e-5
    )


def test_articulatory_features_come_from_networks_that_never_heard_the_speaker(trained):
    paths = [trained.exp / f"articulation/test/half{half}.mlps" for half in (0, 1)]
    halves = [read_sidecar(path)["utterances"] for path in paths]
    assert len({(key[:2], half) for half in (0, 1) for key in halves[half]}) == 3
    names = "articulation/test/train", "mfcc/feats", "align/test/spans_train"
    features, mfccs, spans = (MatrixTable(trained.exp / f"{name}.scp") for name in names)
    aligner = store.load(trained.exp / "align/test/final.hmm", Aligner)
    for keys, other in zip(halves, reversed(paths), strict=True):
        for key in keys:
            frames, own = aligner.normalised(mfccs[key]), spans[key].astype(int)
            expected = store.load(other, Articulation).features(frames, own)
            np.testing.assert_allclose(features[key], expected, atol=1e-5)


def test_each_task_reads_only_what_it_declares(trained):
    steps = assert_tasks_need_only_their_inputs(trained.exp.parent, trained.folder)
    assert "06_train_articulation.py" in steps


def test_the_dbn_svm_is_calibrated_on_speakers_that_its_twin_never_saw(trained):
    train = (
        trained.exp.parent / "data/folds/test/train",
        trained.exp / "align/test/well_aligned.txt",
    )
    tables = [trained.exp / kind / "test/train.scp" for kind in ("prosody", "articulation")]
    syllables = TrainingSyllables.read(*train, tables)
    held_out = calibration_speakers(syllables.tones, syllables.speakers, 0)
    assert not set(syllables.speakers[held_out]) & set(syllables.speakers[~held_out])
    twin = store.load(trained.exp / "dbn_svm/test/calibration.dbn", ToneDbn)
    np.testing.assert_allclose(
        twin.standardise.mean, syllables.features[~held_out].mean(0), atol=1e-5
    )
    seen, unseen = syllables.where(~held_out), syllables.where(held_out)
    svm = train_rbf_svm(twin(seen.features), *seen[1:], 5, RbfSvmSettings(), 0, calibrate=False)
    scale = store.load(trained.exp / "dbn_svm/test/final.svm", Classifier).svm.scale
    assert scale == svm.fitted_scale(twin(unseen.features), unseen.tones)


def test_the_results_say_when_the_svm_is_approximate_or_the_texts_are_wrong(trained, tmp_path):
    clean = (trained.exp / "RESULTS.md").read_text("utf-8")
    assert "Many utterances align badly" not in clean
    assert "approximations" not in clean
    assert len(rows(trained.exp / "align/flagged.tsv")) <= 1
    texts = np.random.default_rng(0).permutation([line[2] for line in trained.lines[:20]])
    lines = [[a, b, text] for (a, b, *_), text in zip(trained.lines, texts, strict=False)]
    corpus = write_csv(tmp_path / "wrong.csv", lines, "path,speaker,text")
    options = "--systems", "p_svm", "--set", "svm.exact_up_to=10", *trained.options
    run("tone_csv", tmp_path, "--corpus", corpus, *options)
    for page in ("RESULTS.md", "report.html"):
        assert "Many utterances align badly" in (tmp_path / "exp" / page).read_text("utf-8")
        assert "approximations" in (tmp_path / "exp" / page).read_text("utf-8")


def test_the_test_transcripts_tones_change_no_feature_and_no_hypothesis(trained, tmp_path):
    def shifted(text):
        return re.sub(r"\d", lambda digit: str(int(digit[0]) % 5 + 1), text)

    lines = [[a, b, shifted(c) if d == "test" else c, d] for a, b, c, d in trained.lines]
    corpus = write_csv(tmp_path / "shifted.csv", lines, HEADER)
    run("tone_csv", tmp_path, "--corpus", corpus, *trained.options)
    for name in ("align/test/spans_test", "prosody/test/test", "articulation/test/test"):
        ours, theirs = (exp / f"{name}.ark" for exp in (trained.exp, tmp_path / "exp"))
        assert ours.read_bytes() == theirs.read_bytes()
    for system in results(tmp_path)["systems"]:
        tables = [rows(exp / system / "predictions.tsv") for exp in (trained.exp, tmp_path / "exp")]
        for before, after in zip(*tables, strict=True):
            assert before.pop("reference") != after.pop("reference")
            assert before == after


def test_edited_textgrids_are_taken_as_they_are(trained, tmp_path):
    for path in sorted((trained.exp / "align/textgrids").iterdir())[1:]:
        grid = textgrid.openTextgrid(str(path), includeEmptyIntervals=False)
        grid = grid.editTimestamps(0.05, reportingMode="silence")
        grid.save(str(tmp_path / f"{path.stem[3:]}.TextGrid"), "long_textgrid", True)
    options = "--corpus", trained.folder / "corpus.csv", "--alignments", tmp_path, *trained.options
    output = run("tone_csv", tmp_path / "work", *options, "--stop-stage", 4)
    assert f"covers {4 * SYLLABLES - 8} of {4 * SYLLABLES} syllables" in output
    assert "--alignments" in rows(tmp_path / "work/exp/skipped.tsv")[0]["reason"]
    given = MatrixTable(tmp_path / "work/exp/align/test/spans_test.scp")
    for key, spans in MatrixTable(trained.exp / "align/test/spans_test.scp").items():
        np.testing.assert_array_equal(given[key], spans + 5)


def test_predict_gives_the_labels_and_scores_of_evaluation(trained, model):
    answers = [model.predict(path, text) for path, _, text, split in trained.lines[15:20]]
    found = [each for answer in answers for each in answer["syllables"]]
    ctm = [line.split() for line in (trained.exp / "align/syllables.ctm").read_text().splitlines()]
    evaluated = rows(trained.exp / "dbn_svm/predictions.tsv")
    for each, row, line in zip(found, evaluated, ctm[-SYLLABLES:], strict=True):
        assert (each["tone"], each["expected"]) == (int(row["hypothesis"]), int(row["reference"]))
        assert each["scores"] == pytest.approx({t: float(row[t]) for t in "01234"}, abs=2e-5)
        assert each["start"] == float(line[2])


def test_characters_pinyin_and_toneless_pinyin_are_heard_alike(trained, model):
    texts = "爸爸读历史书。", "bàba dú lìshǐ shū", "ba ba du li shi shu"
    found = [model.predict(trained.folder / "3_1.wav", text)["syllables"] for text in texts]
    expected = [[each.pop("expected") for each in answer] for answer in found]
    assert expected == [[4, 0, 2, 4, 3, 1]] * 2 + [[None] * 6]
    characters = [[each.pop("character") for each in answer] for answer in found]
    assert characters == [[*"爸爸读历史书"], [None] * 6, [None] * 6]
    assert found[0] == found[1] == found[2]


def test_a_lone_syllable_silence_and_no_text(model, tmp_path):
    samples = audio.load(record(tmp_path / "ma.wav", "麻", 2)).astype(np.int16)
    (found,) = model.predict(samples, "ma")["syllables"]
    assert 0.1 < found["start"] < found["end"] < len(samples) / 16000 - 0.1
    assert sum(found["scores"].values()) == pytest.approx(1, abs=1e-4)
    for nothing in (0 * samples, samples[:100]):
        assert model.predict(nothing, "ma") == {"label": "no speech", "syllables": []}
    unnamed = model.predict(samples)["syllables"]
    assert {(each["syllable"], each["expected"]) for each in unnamed} == {(None, None)}
    assert unnamed[0]["start"] == pytest.approx(found["start"], abs=0.05)


def test_the_command_writes_a_textgrid_and_a_picture(trained, tmp_path):
    options = "--text", "ni3 hao3 wo3 shi4 mu4 gong1", "--textgrid", tmp_path, "--plot", tmp_path
    files = trained.folder / "3_3.wav", trained.folder / "silent.wav"
    bundle = trained.exp / "dbn_svm/model"
    output = running.dbnivec("predict", "--model", bundle, "--format", "json", *options, *files)
    spoken, silent = map(json.loads, output.splitlines())
    grid = textgrid.openTextgrid(str(tmp_path / "3_3.TextGrid"), includeEmptyIntervals=False)
    heard = [(each["start"], each["end"], str(each["tone"])) for each in spoken["syllables"]]
    assert list(map(tuple, grid.getTier("tone heard").entries)) == heard
    assert (tmp_path / "3_3.png").read_bytes().startswith(b"\x89PNG")
    assert silent["label"] == "no speech"


def test_syllables_without_an_interval_are_scored_but_not_trained_on(trained, tmp_path):
    ctm = (trained.exp / "align/syllables.ctm").read_text().splitlines()
    (tmp_path / "ctm").write_text("\n".join(ctm[2:-1]))
    options = "--corpus", trained.folder / "corpus.csv", "--alignments", tmp_path / "ctm"
    run("tone_csv", tmp_path, *options, "--systems", "pa_svm", *trained.options)
    exp, train = tmp_path / "exp", tmp_path / "data/folds/test/train"
    labels, features = exp / "align/test/well_aligned.txt", [exp / "prosody/test/train.scp"]
    assert len(TrainingSyllables.read(train, labels, features).tones) == 3 * SYLLABLES - 2
    assert results(tmp_path)["scored"] == SYLLABLES
    assert "3 syllables of the texts are not found" in (exp / "RESULTS.md").read_text("utf-8")
