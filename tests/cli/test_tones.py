"""The shipped tone model on texts that are not exact, with real syllables spliced together."""

import csv
import json
import shutil
from pathlib import Path

import kaldiio
import numpy as np
import pytest
from matplotlib.image import imread
from praatio import textgrid
from rapidfuzz.distance import Levenshtein

import dbnivec
from benchmarks.tone_model import GCIN, gcin_voice
from dbnivec import audio
from dbnivec.features.mfcc import mfcc
from dbnivec.tone.frontend import frame_features
from tests.kaldi.test_channels import horn
from tests.kaldi.tools import save
from tests.recipes.running import rows, write_csv

pytestmark = pytest.mark.skipif(not GCIN.is_dir(), reason="needs Debian's gcin-voice")

PINYIN = "ta1 jin1 tian1 qu4 xue2 xiao4 kan4 shu1".split()  # noqa: SIM905
TEXT = "他今天去学校看书"


@pytest.fixture(scope="module")
def spoken():
    """The samples, and when each syllable's file begins and ends."""
    paths = {str(each.text[0]): each.path for each in gcin_voice("3")}
    waves = [np.zeros(4000), *(audio.load(paths[each]) for each in PINYIN), np.zeros(4000)]
    samples = np.concatenate(waves) / 32
    samples += np.random.default_rng(0).normal(0, 1, len(samples))
    return samples.round().astype(np.int16), np.cumsum(list(map(len, waves)))[:-1] / 16000


@pytest.fixture
def predict(command, spoken):
    save("x.wav", spoken[0])

    def run(*words, form="json", ok=True):
        lines = command("predict", "--model=tone", f"--format={form}", *words, ok=ok).splitlines()
        return json.loads(lines[0]) if form == "json" else lines

    return run


def column(answer, key):
    return [each[key] for each in answer["syllables"]]


def assert_in_place(syllables, edges):
    middles = [(each["start"] + each["end"]) / 2 for each in syllables]
    assert np.searchsorted(edges, middles).tolist() == list(range(1, 9))


def test_without_a_text_much_the_same_syllables_and_tones_are_found(predict, spoken):
    named, unnamed = predict("--text", TEXT, "x.wav"), predict("x.wav")
    assert_in_place(named["syllables"], spoken[1])
    assert Levenshtein.distance(column(unnamed, "tone"), column(named, "tone")) <= 2
    assert column(unnamed, "start")[:4] == pytest.approx(column(named, "start")[:4], abs=0.07)
    assert {*column(unnamed, "syllable"), *column(unnamed, "expected")} == {None}
    assert named["untranscribed"] == [] and not any(column(named, "doubtful"))


def test_another_text_is_refused_unless_it_is_said_to_be_exact(predict):
    words = "--text=我们明年不回北方", "x.wav"
    assert "does not fit the recording" in predict(*words, ok=False)["error"]
    assert None not in column(predict("--exact-text", *words), "tone")


def test_a_syllable_that_is_cut_to_its_vowel_is_speech():
    model, prompts = dbnivec.load("tone"), list(gcin_voice("5"))[::200]
    assert all(len(model.predict(x.path, x.text[0].base)["syllables"]) == 1 for x in prompts)


def test_what_is_not_spoken_or_not_written_in_every_format(predict, spoken):
    words = "--text", TEXT[2:] + "没有回来", "x.wav"
    found = predict(*words)
    for each in found["syllables"][6:]:
        assert each["doubtful"] and {each[key] for key in ("tone", "start", "end")} == {None}
    ((start, end),) = (each.values() for each in found["untranscribed"])
    assert (start, end) == pytest.approx(spoken[1][[0, 2]], abs=0.15)
    _, first, *_, last = predict(*words, form="table")
    assert first.endswith("untranscribed") and last.endswith("not spoken")

    *lines, warning = predict(*words, form="tsv")
    table = list(csv.DictReader(lines, delimiter="\t"))
    assert f"lacks {start} to {end} s" in warning
    assert "".join(row["character"] for row in table) == words[1]
    assert [table[-1][name] for name in ("doubtful", "duration", "hz_5")] == ["TRUE", "", ""]
    row, each = table[0], found["syllables"][0]
    assert float(row["duration"]) == pytest.approx(each["end"] - each["start"])
    assert float(row["hz_7"]) == each["f0"][6]
    assert 100 * 2 ** (float(row["st_7"]) / 12) == pytest.approx(each["f0"][6], abs=0.2)


def test_evaluate_embed_and_adapt_pass_over_unspoken_syllables(predict, command, spoken):
    for number in range(10):
        save(f"{number}.wav", spoken[0][number:])
    lines = [(f"{number}.wav", "没有" * (number == 0) + TEXT) for number in range(10)]
    sheet = write_csv(Path("all.csv"), lines, "path,text")
    one = write_csv(Path("one.csv"), lines[:1], "path,text")
    assert "2 (syllable not spoken)" in command("evaluate", "--model=tone", "--out=out", one)
    scored = [(row["id"], row["reference"]) for row in rows(Path("out/predictions.tsv"))]
    assert scored == [(f"0-{at:03d}", each[-1]) for at, each in enumerate(PINYIN, 2)]
    command("embed", "--model=tone", one, "ark:x.ark")
    ((_, embedding),) = kaldiio.load_ark("x.ark")
    assert embedding.any(axis=1).tolist() == [False] * 2 + [True] * 8
    assert "2 (syllable not spoken)" in command("adapt", "--model=tone", sheet, "new")


@pytest.mark.parametrize("text", [TEXT + "没有回来", ""])
def test_a_textgrid_that_was_corrected_gives_the_boundaries(predict, text):
    before = predict("--text", text, "--textgrid=grids", "x.wav")
    grid = textgrid.openTextgrid("grids/x.TextGrid", includeEmptyIntervals=False)
    labels = {tier.name: [each.label for each in tier.entries] for tier in grid.tiers}
    assert labels["characters"] == [*text[:8]]
    assert labels["phones"][:4] == (["t", "a", "j", "in"] if text else [])
    assert labels["confidence"][0] == f"{max(before['syllables'][0]['scores'].values()):.2f}"
    grid = grid.editTimestamps(0.03, reportingMode="silence")
    grid.save("grids/x.TextGrid", "short_textgrid", True)
    shutil.copy("grids/x.TextGrid", "fixed.TextGrid")
    moved = [start and round(start + 0.03, 2) for start in column(before, "start")]
    for given in ("grids", "fixed.TextGrid"):
        assert column(predict("--text", text, "--alignments", given, "x.wav"), "start") == moved
    shutil.copy("x.wav", "y.wav")
    assert "nothing is listed" in predict("--alignments=grids", "y.wav", ok=False)["error"]


@pytest.mark.parametrize("seconds", [0.005, 0.2])
def test_a_beep_changes_no_tone(spoken, seconds):
    model, samples = dbnivec.load("tone"), np.pad(spoken[0], (0, 16000))
    expected = model.predict(samples, TEXT)
    beep = 32000 * np.sin(np.arange(int(seconds * 16000)) * 0.4)
    samples[-8000:][: len(beep)] = beep
    found = model.predict(samples, TEXT)
    assert column(found, "tone") == column(expected, "tone") and not found["untranscribed"]
    assert column(found, "start") == pytest.approx(column(expected, "start"), abs=0.011)


def test_a_long_recording_has_the_frames_of_a_short_one_and_comes_in_pages(predict, spoken):
    count, model = 30 * 16000 // len(spoken[0]) + 1, dbnivec.load("tone")
    samples = np.tile(spoken[0], count)
    frames = frame_features(samples.astype(np.float32), model.mfcc, model.pitch, model.detector)
    np.testing.assert_allclose(frames.mfccs, mfcc(samples, model.mfcc), atol=1e-3)
    save("long.wav", samples)
    found = predict("--text", TEXT * count, "--plot=.", "long.wav")["syllables"]
    assert_in_place(found[-8:], spoken[1] + (count - 1) * len(spoken[0]) / 16000)
    assert sorted(map(str, Path().glob("*.png"))) == ["long.page001.png", "long.page002.png"]
    assert max(imread("long.page001.png").shape) <= 2000


def test_python_takes_the_channel_with_speech_as_the_command_does(predict, spoken):
    save("horn.wav", np.stack([5000 * horn(len(spoken[0])), spoken[0]], axis=1).astype(np.int16))
    printed = predict("--text", TEXT, "horn.wav")
    assert_in_place(printed["syllables"], spoken[1])
    assert dbnivec.load("tone").predict("horn.wav", TEXT)["syllables"] == printed["syllables"]
