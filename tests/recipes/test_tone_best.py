"""The tone system `best` through a recipe, and the model that ships."""

from itertools import product

import numpy as np
import pytest

import dbnivec
from benchmarks import tone_model
from dbnivec import audio
from dbnivec.storage.bundle import SHIPPED
from tests.recipes.declarations import assert_tasks_need_only_their_inputs
from tests.recipes.mandarin import SENTENCES, SYLLABLES, TINY, pinyin, record
from tests.recipes.running import results, rows, run, write_csv

BEST = """
best = {networks = 2, copies = 1, network = {step_channels = 16, syllable_channels = 32, \
epochs = 30, batch_size = 64, learning_rate = 0.01}}
"""


def test_best_is_scored_and_exported_and_predict_agrees(tmp_path):
    lines = []
    for speaker, (number, sentence) in product(range(4), enumerate(SENTENCES)):
        path = record(tmp_path / f"{speaker}_{number}.wav", sentence, speaker)
        lines.append([path, f"s{speaker}", pinyin(sentence), "test" if speaker == 3 else "train"])
    corpus = write_csv(tmp_path / "corpus.csv", lines, "path,speaker,text,split")
    (tmp_path / "tiny.toml").write_text(TINY + BEST)
    options = "--systems", "best", "--export", "best", "--config", tmp_path / "tiny.toml"
    run("tone_csv", tmp_path / "work", "--corpus", corpus, "--nj", 1, *options)

    assert results(tmp_path / "work")["systems"]["best"]["wa"] > 70
    assert "08_train_best.py" in assert_tasks_need_only_their_inputs(tmp_path / "work", tmp_path)
    model = dbnivec.load(tmp_path / "work/exp/best/test/model")
    found = [s for path, _, text, _ in lines[15:] for s in model.predict(path, text)["syllables"]]
    assert len(found) == SYLLABLES
    for each, row in zip(found, rows(tmp_path / "work/exp/best/predictions.tsv"), strict=True):
        assert each["scores"] == pytest.approx({t: float(row[t]) for t in "01234"}, abs=2e-5)


def test_the_shipped_model_is_small():
    assert sum(path.stat().st_size for path in (SHIPPED / "tone").iterdir()) < 5e6


def test_the_shipped_model_hears_a_speaker_of_another_corpus(corpora):
    prompts = list(tone_model.aishell3(corpora / "aishell3"))[::8]
    assert np.mean(tone_model.accuracy(dbnivec.load("tone"), prompts)["tones right"]) > 0.75


@pytest.mark.parametrize(("frames", "least"), [(198, 0.97), (200, 0.94)])
def test_the_shipped_model_ignores_level_and_leading_silence(corpora, frames, least):
    """The aligner's network takes three frames a step, so other shifts move some boundaries."""
    model, same = dbnivec.load("tone"), []
    for path, written, _ in list(tone_model.aishell3(corpora / "aishell3"))[::40]:
        samples, text = audio.load(path) / audio.FULL_SCALE, " ".join(map(str, written))
        changed = np.r_[np.zeros(160 * frames, np.float32), samples / 30]
        answers = (model.predict(each, text)["syllables"] for each in (samples, changed))
        same += [a["tone"] == b["tone"] for a, b in zip(*answers, strict=True)]
    assert np.mean(same) > least
