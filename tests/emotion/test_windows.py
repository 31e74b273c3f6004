"""Long recordings: their windows, and the label of the whole."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import dbnivec
from dbnivec import audio
from dbnivec.emotion import recogniser
from dbnivec.emotion.windows import cut_at_pauses
from dbnivec.errors import NoSpeech
from dbnivec.features.speech import SpeechDetector
from tests.bundles.test_answers import FOLDER
from tests.kaldi.test_channels import horn
from tests.recipes.mandarin import SENTENCES, record

HUM = 0.01 * sum(np.sin(2 * np.pi * k * np.arange(12 * 16000) / 320) / k for k in range(1, 12))


@pytest.mark.parametrize(
    ("spans", "length", "edges"),
    [
        ([], 900, [0, 900]),
        ([(10, 200), (260, 450)], 500, [0, 230, 500]),  # two sentences
        ([(10, 200), (220, 450)], 500, [0, 500]),  # a breath
        ([(0, 200), (210, 450), (480, 900)], 900, [0, 465, 900]),  # the longer breath
        ([(0, 30), (130, 450)], 500, [0, 500]),  # a word is too little
        ([(0, 1200)], 1200, [0, 400, 800, 1200]),
        ([(300, 500), (1700, 1750)], 2000, [0, 280, 520, 1680, 1770, 2000]),
    ],
)
def test_where_the_cuts_fall(spans, length, edges):
    windows = cut_at_pauses(np.array(spans, int).reshape(-1, 2), length, 400)
    assert [each[:2] for each in windows] == list(pairwise(edges))


@pytest.mark.parametrize("seed", range(20))
def test_windows_cover_everything_and_count_their_speech(seed):
    edges = np.random.default_rng(seed).lognormal(4, 1.5, 41).astype(int).clip(3).cumsum()
    spans, length = edges[:-1].reshape(-1, 2), int(edges[-1])
    is_speech = np.searchsorted(spans.ravel(), np.arange(length), "right") % 2
    starts, ends, speech = zip(*cut_at_pauses(spans, length, 400), strict=True)
    assert (*starts, length) == (0, *ends)
    for start, end, count in zip(starts, ends, speech, strict=True):
        assert count == is_speech[start:end].sum() and 0 < end - start <= (600 if count else length)


@pytest.fixture(scope="module")
def model():
    return replace(dbnivec.load("emotion"), detector=SpeechDetector())


@pytest.fixture(scope="module")
def sentences(tmp_path_factory):
    """Synthetic speech."""
    path = tmp_path_factory.mktemp("sentences") / "a.wav"
    return [audio.load(record(path, 2 * SENTENCES[n], 4 * n)) / 32768 for n in (0, 1)]


def test_a_long_pause_is_no_speech_and_what_it_holds_changes_nothing(model, sentences):
    first, second = sentences
    edge, noise = HUM[:8000], np.random.default_rng(0).normal(0, 0.01, 20 * 16000)
    with_hum, with_noise = (
        model.predict(np.concatenate([first, edge, pause, edge, second])) for pause in (HUM, noise)
    )
    (pause,) = (each for each in with_hum["windows"] if each["label"] == "no speech")
    assert pause["start"] == pytest.approx(len(first) / 16000, abs=0.4)
    assert pause["end"] - pause["start"] == pytest.approx(13, abs=0.5)
    assert with_hum["scores"] == pytest.approx(with_noise["scores"], abs=0.02)
    silent = {"label": "no speech", "scores": {}}
    assert model.predict(HUM) == silent | {"windows": [{"start": 0, "end": 12} | silent]}
    with pytest.raises(NoSpeech):
        model.embed(HUM)


def test_a_long_utterance_is_analysed_in_one_piece_as_in_a_recipe(model, sentences):
    model, samples = replace(model, long_seconds=5), np.concatenate(sentences)
    whole = model.analyse(audio.from_array(samples, 16000))
    assert np.array_equal(model.embed(samples), whole.embedding)
    assert [*model.predict(samples)["scores"].values()] == pytest.approx(whole[1], abs=1e-5)


def test_format_1_keeps_its_answer_for_the_whole(sentences):
    model, samples = dbnivec.load(FOLDER / "format1/emotion_best"), np.append(sentences[0], HUM)
    whole = model.analyse(audio.from_array(samples, 16000))
    assert np.array_equal(model.embed(samples), whole.embedding)


def test_more_speech_is_the_mean_of_its_windows_by_their_speech(model, sentences, monkeypatch):
    monkeypatch.setattr(recogniser, "UTTERANCE_SECONDS", 1)
    first, second = sentences
    samples = np.concatenate([first, HUM, second[:16000], HUM])
    answer = model.predict(samples)
    spoken = [each for each in answer["windows"] if each["scores"]]
    assert spoken[-1]["start"] == pytest.approx(len(first) / 16000 + 12, abs=0.4)
    pieces = [samples[int(x["start"] * 16000) : int(x["end"] * 16000)] for x in spoken]
    weights = [len(each) - 4800 for each in pieces]  # about that much of each is its margins
    scores = np.average([[*each["scores"].values()] for each in spoken], 0, weights)
    assert [*answer["scores"].values()] == pytest.approx(scores, abs=0.03)
    embedding = np.average([*map(model.embed, pieces)], 0, weights)
    assert np.linalg.norm(model.embed(samples) - embedding) < 0.05 * np.linalg.norm(embedding)


@pytest.mark.parametrize("gain", [0.3, 3])
def test_a_sound_with_a_pitch_is_no_party_to_a_call_however_loud(model, sentences, gain):
    speech = np.concatenate(sentences)
    stereo = 0.2 * np.stack([gain * speech.std() * horn(len(speech)), speech], axis=1)
    assert recogniser.clip_of(stereo, 16000, 16000).parties()  # as far as their pitch tells
    assert model.predict(stereo) == model.predict(stereo, channel=1)
