"""A tone model through `predict`, on voices that it has not met and texts that are not exact.

python -m benchmarks.tone_model tone CORPORA [--folds 'egs/everyday_tones/exp/best/{fold}/model']

CORPORA holds commonvoice_zh/, aishell3/ and mandarin_words/; gcin-voice is Debian's package. The
model is told no tones. A syllable that gets none, or whose text is refused, counts as an error.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from pypinyin import Style
from pypinyin.style import convert
from rapidfuzz.distance import Levenshtein

import dbnivec
from benchmarks.boundaries import GCIN
from dbnivec import audio, files
from dbnivec.errors import InputError
from dbnivec.storage.bundle import Answer
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable, inventory

# gcin-voice's folders follow zhuyin and leave tone 1 unmarked. Their suffix 1 is the neutral tone.
GCIN_SUFFIXES = {1: "", 2: "2", 3: "3", 4: "4"}
EDITS = ("replaced", "dropped", "added")
JOINED_SECONDS, MOST_JOINED = (60, 120), 24
CLICKS = (0.005, 0.1, 0.3)  # seconds, in turn: a tick, and two beeps
CLICK_GAIN = 30  # times the highest sample of the speech


class Prompt(NamedTuple):
    path: Path
    text: list[Syllable]
    speaker: str = ""


def common_voice(corpus: Path, part: str = "test") -> Iterator[Prompt]:
    paths = {path.stem: path for path in audio.find_audio(corpus / "clips")}
    lines = files.read_text(corpus / f"{part}.tsv").splitlines()
    for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE):
        with suppress(InputError):  # a text with Latin letters
            yield Prompt(
                paths[Path(row["path"]).stem], syllables(row["sentence"]), row["client_id"]
            )


def aishell3(corpus: Path) -> Iterator[Prompt]:
    """With the corpus's own pinyin."""
    paths = {path.stem: path for path in audio.find_audio(corpus)}
    for content in sorted(corpus.glob("*/content.txt")):
        for name, *tokens in map(str.split, files.read_text(content).splitlines()):
            yield Prompt(paths[Path(name).stem], syllables(" ".join(tokens[1::2])), name[:7])


def gcin_voice(voice: str) -> Iterator[Prompt]:
    """One of its two speakers, in tones 1 to 4."""
    for base in sorted({each.base for each in inventory().values()}):
        for tone, suffix in GCIN_SUFFIXES.items():
            path = GCIN / (convert(f"{base}1", Style.BOPOMOFO, True) + suffix) / f"{voice}.ogg"
            if path.exists():
                yield Prompt(path, syllables(f"{base}{tone}"))


def mandarin_words(corpus: Path, voice: str) -> Iterator[Prompt]:
    """Without lone characters, which often do not settle their tone."""
    for row in csv.DictReader(files.read_text(corpus / "list.csv").splitlines()):
        with suppress(InputError):
            if row["speaker"] == voice and len(row["text"]) > 1:
                yield Prompt(corpus / row["path"], syllables(row["text"]))


def load(prompt: Prompt) -> np.ndarray:
    return audio.load(prompt.path) / audio.FULL_SCALE


def ask(model: Any, wave: np.ndarray, text: Sequence[Syllable]) -> Answer | None:
    """None if the text is refused."""
    try:
        return model.predict(wave, " ".join(str(replace(each, tone=None)) for each in text))
    except InputError:
        return None


def right(answer: Answer | None, text: Sequence[Syllable]) -> list[bool]:
    heard = [each["tone"] for each in answer["syllables"]] if answer else []
    return [tone == each.tone for tone, each in zip(heard or [-1] * len(text), text, strict=True)]


def marks(answer: Answer) -> list[float]:
    """The numbers of the doubtful syllables; for untranscribed speech, halfway between two."""
    rows = answer["syllables"]
    found: list[float] = [at for at, each in enumerate(rows) if each["doubtful"]]
    for stretch in answer.get("untranscribed", []):
        before = [at for at, x in enumerate(rows) if (x["end"] or np.inf) <= stretch["start"]]
        found.append(max(before, default=-1) + 0.5)
    return found


def accuracy(model: Any, prompts: Sequence[Prompt], snr: float | None = None) -> dict[str, list]:
    """`snr` adds white noise, in dB below the power of the whole recording."""
    rng, trials = np.random.default_rng(0), defaultdict(list)
    for prompt in prompts:
        wave = load(prompt)
        if snr is not None:
            wave = wave + rng.normal(0, wave.std() * 10 ** (-snr / 20), len(wave))
        answer = ask(model, wave, prompt.text)
        trials["right text refused"].append(answer is None)
        trials["no speech"].append(answer is not None and not answer["syllables"])
        for each, is_right in zip(prompt.text, right(answer, prompt.text), strict=True):
            trials["tones right"].append(is_right)
            trials[f"tone {each.tone} right"].append(is_right)
    return trials


def commonest_tones(prompts: Iterable[Prompt]) -> dict[str, int | None]:
    """Of each toneless syllable."""
    counts = Counter((each.base, each.tone) for prompt in prompts for each in prompt.text)
    return dict(pair for pair, _ in reversed(counts.most_common()))


def sentences(
    model: Any, prompts: Sequence[Prompt], usual: Mapping[str, int | None]
) -> dict[str, list]:
    """Each with its text; every second also with another's, none, and a syllable changed."""
    rng, trials = np.random.default_rng(0), defaultdict(list)
    pool = [each for prompt in prompts for each in prompt.text]
    for number, prompt in enumerate(prompts):
        wave, text = load(prompt), prompt.text
        answer = ask(model, wave, text)
        for each, is_right in zip(text, right(answer, text), strict=True):
            kind = "their commonest" if each.tone == usual.get(each.base) else "another"
            trials["tones right"].append(is_right)
            trials[f"tones right, of syllables in {kind} tone"].append(is_right)
        trials["right text refused"].append(answer is None)
        if answer:
            trials["right syllables marked"] += [len(marks(answer)) / len(text)] * len(text)
        if number % 2:
            continue

        other = prompts[rng.choice([at for at, x in enumerate(prompts) if x.text != text])]
        trials["another text accepted"].append(ask(model, wave, other.text) is not None)

        heard = [each["tone"] for each in model.predict(wave)["syllables"]]
        errors = Levenshtein.distance(heard, [each.tone for each in text])
        trials["tone error rate without a text"] += [errors / len(text)] * len(text)

        at, edit = int(rng.integers(len(text))), EDITS[number % len(EDITS)]
        new = next(pool[k] for k in rng.permutation(len(pool)) if pool[k].base != text[at].base)
        edited = [*text[:at], *[new] * (edit != "dropped"), *text[at + (edit != "added") :]]
        answer, place = ask(model, wave, edited), at - 0.5 * (edit == "dropped")
        is_marked = answer is not None and any(abs(x - place) <= 1 for x in marks(answer))
        trials[f"{edit} syllable marked"].append(is_marked)
        trials["changed syllable marked"].append(is_marked)
    return trials


def joined(prompts: Sequence[Prompt]) -> Iterator[list[tuple[np.ndarray, list[Syllable]]]]:
    """One speaker's sentences, with their texts, that last a minute or two together."""
    for speaker in sorted({each.speaker for each in prompts}):
        group, seconds, own = [], 0.0, [each for each in prompts if each.speaker == speaker]
        for prompt in own:
            group.append((load(prompt), prompt.text))
            seconds += len(group[-1][0]) / audio.SAMPLE_RATE
            if seconds > JOINED_SECONDS[prompt is not own[-1]]:
                yield group
                group, seconds = [], 0.0


def points_lost(model: Any, prompts: Sequence[Prompt]) -> list[float]:
    """Against sentence by sentence, with a click, and two sentences missing from the text."""
    rng, losses = np.random.default_rng(0), []
    for group, seconds in zip(islice(joined(prompts), MOST_JOINED), cycle(CLICKS)):
        missing = rng.choice(len(group), 2, replace=False)
        kept = [each for at, each in enumerate(group) if at not in missing]
        alone = [x for wave, text in kept for x in right(ask(model, wave, text), text)]
        whole = np.concatenate([wave for wave, _ in group])
        whole /= CLICK_GAIN * abs(whole).max()
        click = np.sin(2 * np.pi * 1000 * np.arange(0, seconds, 1 / audio.SAMPLE_RATE))
        at = rng.integers(len(whole) - len(click))
        whole[at : at + len(click)] = click
        text = [each for _, own in kept for each in own]
        losses.append(100 * float(np.mean(alone) - np.mean(right(ask(model, whole, text), text))))
    return losses


def show(name: str, trials: dict[str, list]) -> None:
    for measure, values in sorted(trials.items()):
        print(f"{name}: {measure}: {np.mean(values):.1%} of {len(values):,}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a bundle's folder, or tone")
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--folds", help="for mandarin_words, bundles that left a voice out")
    args = parser.parse_args()
    model, studio = dbnivec.load(args.model), list(aishell3(args.corpora / "aishell3"))
    read = {
        "Common Voice": list(common_voice(args.corpora / "commonvoice_zh")),
        "AISHELL-3": studio,
    }
    usual = commonest_tones(common_voice(args.corpora / "commonvoice_zh", "train"))
    for name, prompts in read.items():
        show(name, sentences(model, prompts, usual))
        if losses := points_lost(model, prompts):
            figures = f"mean {np.mean(losses):.1f}, worst {max(losses):.1f} of {len(losses)}"
            print(f"{name}: points lost in long recordings: {figures}")
    show("AISHELL-3, white noise at 10 dB", accuracy(model, studio, snr=10))
    for voice, fold in ("chenwang", "fold-syllables"), ("yuetan", "fold-words"):
        prompts = list(mandarin_words(args.corpora / "mandarin_words", voice))
        held_out = dbnivec.load(args.folds.format(fold=fold)) if args.folds else model
        show(voice if args.folds else f"{voice} (not held out)", accuracy(held_out, prompts))
    for voice in "35":
        show(f"gcin-voice {voice}.ogg", accuracy(model, list(gcin_voice(voice))))


if __name__ == "__main__":
    main()
