"""The tone systems `best` and `pretrained` through a recipe, and the model that ships."""

from itertools import product

import numpy as np
import pytest

import dbnivec
from benchmarks import tone_model
from dbnivec import audio
from dbnivec.kaldi.tables import read_matrices, read_vectors
from dbnivec.pipeline.archives import write_table
from dbnivec.pipeline.step import load_step
from dbnivec.storage.bundle import SHIPPED
from tests.emotion.encoders import save_whisper
from tests.recipes.declarations import assert_tasks_need_only_their_inputs
from tests.recipes.mandarin import SENTENCES, SYLLABLES, TINY, pinyin, record
from tests.recipes.running import ROOT, results, rows, run, write_csv

BEST = """
best = {networks = 2, copies = 1, network = {step_channels = 16, syllable_channels = 32, \
epochs = 30, batch_size = 64, learning_rate = 0.01}}
pretrained = {networks = 1, network = {step_channels = 32, syllable_channels = 32, epochs = 30, \
batch_size = 64, learning_rate = 0.01}}
"""


@pytest.mark.parametrize(("system", "least"), [("best", 70), ("pretrained", 30)])
def test_it_is_scored_and_exported_and_predict_agrees(system, least, tmp_path, tmp_path_factory):
    """The encoder has random weights, and chance is 25."""
    lines = []
    for speaker, (number, sentence) in product(range(4), enumerate(SENTENCES)):
        path = record(tmp_path / f"{speaker}_{number}.wav", sentence, speaker)
        lines.append([path, f"s{speaker}", pinyin(sentence), "test" if speaker == 3 else "train"])
    corpus = write_csv(tmp_path / "corpus.csv", lines, "path,speaker,text,split")
    (tmp_path / "tiny.toml").write_text(TINY + BEST)
    options = ["--systems", system, "--export", system, "--config", tmp_path / "tiny.toml"]
    if system == "pretrained":
        pytest.importorskip("transformers")
        options += ["--set", f"encoder.model={save_whisper(tmp_path_factory.mktemp('encoder'))}"]
    run("tone_csv", work := tmp_path / "work", "--corpus", corpus, "--nj", 1, *options)

    assert results(work)["systems"][system]["wa"] > least
    assert f"08_train_{system}.py" in assert_tasks_need_only_their_inputs(work, tmp_path)
    model = dbnivec.load(work / f"exp/{system}/test/model")
    found = [s for path, _, text, _ in lines[15:] for s in model.predict(path, text)["syllables"]]
    assert len(found) == SYLLABLES
    for each, row in zip(found, rows(work / f"exp/{system}/predictions.tsv"), strict=True):
        assert each["scores"] == pytest.approx({t: float(row[t]) for t in "01234"}, abs=2e-5)
    if system == "pretrained":
        assert_an_utterance_without_syllables_is_guessed(work / "exp", tmp_path)


def assert_an_utterance_without_syllables_is_guessed(exp, folder):
    spans = dict(read_matrices(exp / "align/test/spans_test.scp"))
    unspoken = min(spans)
    write_table(folder / "spans.scp", (spans | {unspoken: 0 * spans[unspoken]}).items())
    inputs = exp / "mfcc/test/test.scp", folder / "spans.scp", exp / "encoder/test/test.scp"
    files = *inputs, exp / "pretrained/test/final.head", folder / "scores.scp"
    load_step(str(ROOT / "steps/tone/08_classify_pretrained.py")).run(list(map(str, files)))
    before = dict(read_vectors(exp / "pretrained/test/scores.scp"))
    after = dict(read_vectors(folder / "scores.scp"))
    assert after.keys() == before.keys()
    for key, scores in after.items():
        np.testing.assert_allclose(scores, 0.2 if key.startswith(unspoken) else before[key], 1e-4)


def test_the_shipped_model_is_small():
    assert sum(path.stat().st_size for path in (SHIPPED / "tone").iterdir()) < 5e6


def test_the_shipped_model_hears_a_speaker_of_another_corpus(corpora):
    prompts = list(tone_model.aishell3(corpora / "aishell3"))[::8]
    assert np.mean(tone_model.accuracy(dbnivec.load("tone"), prompts)["tones right"]) > 0.75


@pytest.mark.parametrize("frames", [198, 200])
def test_the_shipped_model_ignores_level_and_leading_silence(corpora, frames):
    model, same = dbnivec.load("tone"), []
    for path, written, _ in list(tone_model.aishell3(corpora / "aishell3"))[::40]:
        samples, text = audio.load(path) / audio.FULL_SCALE, " ".join(map(str, written))
        changed = np.r_[np.zeros(160 * frames, np.float32), samples / 30]
        answers = (model.predict(each, text)["syllables"] for each in (samples, changed))
        same += [a["tone"] == b["tone"] for a, b in zip(*answers, strict=True)]
    assert np.mean(same) > 0.97
