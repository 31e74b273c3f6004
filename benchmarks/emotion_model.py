"""The figures of the emotion models' cards: on corpora and languages that were left out.

usage: python -m benchmarks.emotion_model WORK CORPORA BUNDLE [--limit N]
WORK is a finished run of egs/everyday, and BUNDLE such as WORK/exp/emotion/{fold}/model.
Every second speaker of each corpus served to design the models; only the others are scored.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import soxr

import dbnivec
from dbnivec import audio
from dbnivec.audio import FULL_SCALE, SAMPLE_RATE
from dbnivec.emotion.everyday import COMMON, READING
from dbnivec.errors import NoSpeech, reported
from dbnivec.evaluation.scores import accuracies
from dbnivec.features.degradation import band_limited, with_noise
from dbnivec.kaldi.datadir import Utterance, read_waves
from dbnivec.kaldi.lists import read_list
from dbnivec.pipeline.data import read_corpus_lists
from dbnivec.storage.bundle import NO_SPEECH

HALVES = (f"{READING}1", f"{READING}2")  # of the languages; the first served the design
WITH_VOICES = ("city", "coffee-shop")  # backgrounds that are not free of speech
Change = Callable[[np.ndarray], np.ndarray]
Scores = dict[str, float]


def changes(backgrounds: np.ndarray) -> dict[str, Change]:
    rng = np.random.default_rng(0)

    def after_a_click(wave: np.ndarray) -> np.ndarray:
        click = np.pad(FULL_SCALE * rng.uniform(-1, 1, 80), (1600, 3200))
        return np.append(click, wave * (FULL_SCALE / 30 / abs(wave).max()))

    def telephone(wave: np.ndarray) -> np.ndarray:
        narrow = soxr.resample(band_limited(wave, 300, 3400), SAMPLE_RATE, 8000)
        return soxr.resample(narrow, 8000, SAMPLE_RATE)

    def noisy(wave: np.ndarray) -> np.ndarray:
        start = rng.integers(len(backgrounds) - len(wave))
        real, white = backgrounds[start : start + len(wave)], rng.normal(size=len(wave))
        return with_noise(wave, real if rng.random() < 0.5 else white, 15)

    return {
        "one loud click before quiet speech": after_a_click,
        "a telephone band": telephone,
        "real or white noise at 15 dB": noisy,
    }


def scores(model: Any, wave: np.ndarray) -> Scores:
    try:
        found = model.analyse_recording(wave.astype(np.float32)).probabilities
    except NoSpeech:
        return {NO_SPEECH: 1.0}
    return dict(zip(model.classes, found.tolist(), strict=True))


def answer(found: Scores, among: Sequence[str] = ()) -> str:
    return max([name for name in found if name in among] or found, key=found.__getitem__)


def ua(utterances: Sequence[Utterance], found: Sequence[Scores]) -> float:
    answers = np.array([answer(each, COMMON) for each in found])
    return accuracies(np.array([each.label for each in utterances]), answers)["ua"]


def share(found: Sequence[Scores], label: str) -> float:
    return 100 * np.mean([answer(each) == label for each in found])


def corpus_figures(
    model: Any, utterances: list[Utterance], changed: dict[str, Change], limit: int
) -> Iterator[tuple[str, float]]:
    scored = sorted({each.speaker for each in utterances})[1::2]
    own = [each for each in utterances if each.speaker in scored and each.label in COMMON]
    own, waves = zip(*read_waves(own), strict=True)
    found = [scores(model, wave) for wave in waves]
    right = np.mean([answer(x) == each.label for x, each in zip(found, own, strict=True)])
    yield "utterances", len(own)
    yield "UA among angry, happy, neutral and sad", ua(own, found)
    sureness = np.mean([max(each.values()) for each in found])
    yield "mean probability of its answer, less its accuracy", 100 * (sureness - right)
    yield "answered `fearful`, which none is", share(found, "fearful")
    yield "answered `no speech`", share(found, NO_SPEECH)
    some = np.random.default_rng(0).permutation(len(own))[:limit]
    subset = [own[i] for i in some]
    for name, change in changed.items():
        after = [scores(model, change(waves[i])) for i in some]
        yield f"UA lost to {name}", ua(subset, [found[i] for i in some]) - ua(subset, after)


def main(work: Path, corpora: Path, bundle: str, limit: int, skip: list[str]) -> None:
    utt2fold, folds = read_list(work / "exp/utt2fold"), defaultdict(list)
    for each in read_corpus_lists(work / "data/all"):
        folds[utt2fold[each.id].removeprefix("fold-")].append(each)
    ambience = {x.stem: audio.load(x) for x in audio.find_audio(corpora / "noise/ambience")}
    changed, table = changes(np.concatenate(list(ambience.values()))), defaultdict(list)
    names = sorted(folds.keys() - {*HALVES, *skip})
    for name in names:
        model = dbnivec.load(bundle.format(fold=f"fold-{name}"))
        for row, figure in corpus_figures(model, folds[name], changed, limit):
            table[row].append(figure)
    print(f"| left out | {' | '.join(names)} | mean |\n|---|{'---:|' * (len(names) + 1)}")
    for row, figures in table.items():
        print(f"| {row} | {' | '.join(f'{x:.1f}' for x in [*figures, np.mean(figures)])} |")

    reading, piece = [], 5 * SAMPLE_RATE
    for half in HALVES:
        model = dbnivec.load(bundle.format(fold=f"fold-{half}"))
        reading.append([scores(model, wave) for _, wave in read_waves(folds[half])])
    sounds = [scores(model, audio.load(x)) for x in audio.find_audio(corpora / "noise/esc10")]
    backgrounds = [
        scores(model, wave[start : start + piece])
        for name, wave in ambience.items()
        for start in range(0, len(wave) - piece, piece)
        if name not in WITH_VOICES
    ]
    print("\n| audio | clips | answered | per cent |\n|---|---:|---|---:|")
    for name, found, label in (
        ("plain reading in languages left out", reading[0] + reading[1], "neutral"),
        ("the same", reading[0] + reading[1], NO_SPEECH),
        ("the half of them that served no design", reading[1], "neutral"),
        ("dogs, rain, engines and other sounds", sounds, NO_SPEECH),
        ("backgrounds without voices", backgrounds, NO_SPEECH),
    ):
        print(f"| {name} | {len(found)} | `{label}` | {share(found, label):.1f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("bundle")
    parser.add_argument("--limit", type=int, default=400, help="changed utterances of a corpus")
    parser.add_argument("--skip", nargs="+", default=[], help="corpora that BUNDLE was trained on")
    with reported("emotion_model"):
        main(**vars(parser.parse_args()))
