"""The speech detector, on synthetic sounds and on the corpora."""

from dataclasses import replace

import numpy as np
import pytest
import soxr

from dbnivec import audio
from dbnivec.errors import NoSpeech
from dbnivec.features import silero
from dbnivec.features.speech import SpeechDetector, only_speech, require_speech, speech_spans
from tests.bundles.test_answers import FOLDER

RATE, DETECTOR = 16000, SpeechDetector()
SPEECH = audio.load(FOLDER / "synthetic_syllables.flac")


def note(f0, seconds, harmonics=6):
    phase = 2 * np.pi * f0 * np.arange(int(seconds * RATE)) / RATE
    return 3000 * sum(np.sin(k * phase) / k for k in range(1, harmonics + 1))


def music():
    rng, decay = np.random.default_rng(0), np.geomspace(1, 0.2, int(0.4 * RATE))
    chords = 130 * 2 ** (rng.choice([0, 2, 4, 5, 7, 9, 11, 12, 16, 19], (12, 3)) / 12)
    return np.concatenate([sum(note(f0, 0.4) for f0 in chord) * decay for chord in chords])


SOUNDS = {
    "hum": note(50, 12) + np.random.default_rng(0).normal(0, 30, 12 * RATE),
    "buzz": note(120, 3),
    "sine": note(440, 3, harmonics=1),
    "music": music(),
    "room tone": soxr.resample(np.random.default_rng(0).normal(0, 20, 6000), 2000, RATE),
    "one voiced frame": np.pad(note(150, 0.03), RATE),
    "a brief buzz": note(120, 0.5),
    "nothing": np.zeros(0),
}


def has_speech(samples, detector=DETECTOR, rate=RATE):
    samples = samples.astype(np.float32)
    try:
        require_speech(samples, rate, detector)
    except NoSpeech:
        assert not len(speech_spans(samples, rate, detector))
        return False
    assert len(speech_spans(samples, rate, detector))
    return True


@pytest.mark.filterwarnings("ignore")
def test_the_network_is_sileros():
    import silero_vad
    import torch

    wave = SPEECH[: len(SPEECH) // silero.FRAME * silero.FRAME] / audio.FULL_SCALE
    theirs = silero_vad.load_silero_vad().audio_forward(torch.tensor(wave)[None], RATE)[0]
    inputs = silero.with_context(wave.reshape(-1, silero.FRAME))
    first, state = silero.probabilities(inputs[:7], silero.first_state())
    ours = np.append(first, silero.probabilities(inputs[7:], state)[0])
    np.testing.assert_allclose(ours, theirs, atol=1e-4)


@pytest.mark.parametrize("name", SOUNDS)
def test_other_sounds_are_no_speech(name):
    assert not has_speech(SOUNDS[name])


def test_without_the_detector_any_sound_is_speech():
    off = replace(DETECTOR, enabled=False)
    assert has_speech(SOUNDS["sine"], off) and not has_speech(np.zeros(RATE), off)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_speech_is_found_where_it_was_put(rate):
    pause, seconds = SOUNDS["hum"] / 30, len(SPEECH) / RATE
    wave = np.concatenate([pause, SPEECH, pause, pause, SPEECH / 4, pause]).astype(np.float32)
    spans = speech_spans(soxr.resample(wave, RATE, rate), rate, DETECTOR) / rate
    for start in (12, 36 + seconds):
        within = (spans[:, 0] > start - 0.1) & (spans[:, 1] < start + seconds + 0.3)
        assert np.diff(spans[within]).sum() > seconds / 2
        spans = spans[~within]
    assert not len(spans)


def test_gain_changes_nothing():
    np.testing.assert_allclose(
        only_speech(SPEECH / 200, DETECTOR), only_speech(SPEECH, DETECTOR), atol=1
    )


def test_a_bang_neither_hides_quiet_speech_nor_sets_its_level():
    after = np.concatenate([10 * note(1000, 0.5, 1), np.zeros(RATE), SPEECH / 50])
    found, alone = (only_speech(x.astype(np.float32), DETECTOR) for x in (after, SPEECH))
    assert len(found) == pytest.approx(len(alone), rel=0.25)
    assert abs(found).max() == pytest.approx(abs(alone).max(), rel=0.2)


def test_real_speech_is_kept_and_real_noise_is_not(corpora):
    def share(pattern, step):
        return np.mean([has_speech(audio.load(x)) for x in sorted(corpora.glob(pattern))[::step]])

    assert share("cremad/**/*_ANG_HI.opus", 4) == share("cremad/**/*_SAD_LO.opus", 4) == 1
    assert share("noise/esc10/*/*.opus", 5) < 0.2


def test_a_syllable_that_is_cut_closely_is_speech(corpora):
    found = []
    for path in audio.find_audio(corpora / "mandarin_words/chenwang")[::20]:
        samples = audio.load(path)
        loud = np.flatnonzero(abs(samples) > 0.05 * abs(samples).max())
        found.append(has_speech(samples[loud[0] : loud[-1]]))
    assert np.mean(found) > 0.95


def test_a_context_is_made_up_with_silence_and_leaves_the_level_alone():
    (start, *_, end), spoken = speech_spans(SPEECH, RATE, DETECTOR).flat, SPEECH - SPEECH.mean()
    later = np.pad(spoken, 64 * silero.FRAME)
    found, amid_silence = (only_speech(x, DETECTOR, context=1) for x in (spoken, later))
    assert start < RATE and len(found) == end - start + 2 * RATE
    assert len(amid_silence) == pytest.approx(len(found), abs=2 * silero.FRAME)
    assert amid_silence.std() == pytest.approx(found.std(), rel=0.03)
    assert found.max() == pytest.approx(only_speech(spoken, DETECTOR).max())
