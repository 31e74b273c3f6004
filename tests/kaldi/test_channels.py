"""Calls, other stereo, and what the validator says of them."""

from pathlib import Path

import numpy as np
import pytest
import soxr
from scipy.signal import fftconvolve, sawtooth

from dbnivec import audio
from dbnivec.audio.channels import hold_different_speech
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.waves import read_clips
from tests.kaldi.tools import dbnivec, save
from tests.recipes.mandarin import SENTENCES, record


def late(samples, seconds):
    return np.pad(samples, (int(16000 * seconds), 0))[: len(samples)]


def hiss(like, level):
    return level * like.std() * np.random.default_rng(0).normal(size=len(like))


def in_a_room(samples, seed):
    echoes = np.random.default_rng(seed).normal(size=8000) * np.logspace(0, -3, 8000)
    return samples + fftconvolve(samples, echoes / np.linalg.norm(echoes))[: len(samples)]


def horn(length):
    time = np.arange(length) / 16000
    return sum(np.sin(2 * np.pi * 310 * k * time) / k for k in range(1, 9)) * (time % 3 > 1.5)


def turns(first, second):
    return np.pad(first, (0, len(second))), np.pad(second, (len(first), 0))


@pytest.fixture(params=["synthetic", "real"])
def parties(request):
    """Two speakers who take turns."""
    if request.param == "real":
        paths = audio.find_audio(request.getfixturevalue("corpora") / "emodb")[100::300]
    else:
        paths = [record(Path(f"{n}.wav"), SENTENCES[n], 3 * n) for n in (0, 1)]
    return turns(*map(audio.load, paths))


CALLS = {
    "clean": lambda a, b: (a, b),
    "one party is faint": lambda a, b: (a, 0.05 * b),
    "noisy": lambda a, b: (a + hiss(a, 0.1), b + hiss(b, 0.1)[::-1]),
    "cross-talk": lambda a, b: (a + 0.4 * late(b, 0.003), b + 0.4 * late(a, 0.003)),
    "cross-talk louder than the party": lambda a, b: (a + 0.02 * b, 0.1 * b + 0.2 * a),
    "line echo": lambda a, b: (a + 0.2 * late(b, 0.25), b + 0.2 * late(a, 0.25)),
    "both at once": lambda a, b: (a, b[np.flatnonzero(b)[0] :][np.arange(len(a)) % 24000]),
    "a third channel": lambda a, b: (0 * a, a, b),
}
NOT_CALLS = {
    "mono": lambda x: (x,),
    "duplicated": lambda x: (x, x),
    "inverted and faint": lambda x: (x, -0.1 * x),
    "a little late": lambda x: (x, 0.5 * late(x, 0.02)),
    "very late": lambda x: (late(x, 0.6), x),
    "one-sided": lambda x: (0 * x, x),
    "hiss on one side": lambda x: (x, hiss(x, 0.1)),
    "gusts on one side": lambda x: (x, hiss(x, 0.3) * (np.arange(len(x)) % 16000 < 6000)),
    "bleed and hiss": lambda x: (x, 0.03 * x + hiss(x, 0.01)),
    "two microphones": lambda x: (in_a_room(x, 0), in_a_room(late(x, 0.002), 1)),
    "silence": lambda x: (0 * x, 0 * x),
    "a few samples": lambda x: (x[5000:5100], x[6000:6100]),
}


def test_a_call_is_told_from_other_stereo(parties):
    def is_call(channels):
        return hold_different_speech(channels, 16000)

    assert [name for name, mix in CALLS.items() if not is_call(mix(*parties))] == []
    assert [name for name, mix in NOT_CALLS.items() if is_call(mix(sum(parties)))] == []


def test_real_ambience_is_no_second_party(corpora):
    speech = np.concatenate([*map(audio.load, audio.find_audio(corpora / "emodb")[100::300])])
    for name in ("boat", "waves"):  # which swell and fade as speech does
        whole = audio.load(corpora / f"noise/ambience/{name}.opus")
        for noise in np.resize(whole, (3, len(speech))):
            stereo = np.stack([speech, 0.1 * speech.std() / noise.std() * noise], axis=1)
            assert not hold_different_speech(stereo.T, 16000), name


def test_a_segment_of_a_call_is_taken_from_the_party_who_speaks(parties):
    left, right = parties[0].round(), (0.3 * parties[1]).round()
    save("call.wav", np.stack([left, right], axis=1).astype(np.int16))
    turn = np.flatnonzero(right)[0]
    segments = [
        Utterance("whole", "s", "call.wav", start=0, end=-1),
        Utterance("second", "s", "call.wav", start=turn / 16000, end=-1),
        Utterance("chosen", "s", "call.wav", start=turn / 16000, end=-1, channel=0),
    ]
    whole, second, chosen = (clip for _, clip in read_clips(segments, 16000))
    assert np.array_equal(whole.parties(), [left, right])
    assert np.array_equal(second.samples, right[turn:]) and second.parties() == []
    assert not chosen.samples.any() and chosen.parties() == []


def test_the_validator_lists_stereo_silent_and_upsampled_recordings(capsys):
    rng = np.random.default_rng(0)
    a, _ = turns(*rng.normal(0, 0.1, (2, 8000)))
    narrow = soxr.resample(a, 16000, 8000)
    save("plain.wav", a)
    save("twice.wav", np.stack([a, a], axis=1))
    save("left.wav", np.stack([a, hiss(a, 0.001)], axis=1))
    hum = 0.1 * sawtooth(2 * np.pi * 125 * np.arange(8000) / 16000)
    save("call.wav", np.stack(turns(hum, hum), axis=1))
    save("phone.wav", narrow, 8000)
    save("stretched.wav", soxr.resample(narrow, 8000, 44100), 44100)
    names = sorted(path.stem for path in Path().glob("*.wav"))
    Path("wav.scp").write_text("".join(f"{name} {name}.wav\n" for name in names))
    Path("segments").write_text("".join(f"{x}{n} {x} 0 -1\n" for x in names for n in (1, 2)))
    Path("utt2spk").write_text("".join(f"{x}{n} s\n" for x in names for n in (1, 2)))
    dbnivec("validate-data-dir .")
    assert capsys.readouterr().out.splitlines() == [
        "call: call.wav: stereo, with different speech on each",
        "left: left.wav: stereo; channel 1 is silent",
        "phone: phone.wav: 8000 Hz, so upsampled for a model of 16000 Hz",
        "stretched: stretched.wav: 44100 Hz, but seems upsampled from 8000 Hz",
        "twice: twice.wav: stereo",
        ".: valid; 12 utterances, 1 speakers, 12.0 s",
    ]
