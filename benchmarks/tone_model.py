"""A tone model's accuracy through `predict`, on voices unlike those that it was trained on.

python -m benchmarks.tone_model MODEL AISHELL3
"""

import argparse
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pypinyin import Style
from pypinyin.style import convert

import dbnivec
from benchmarks.boundaries import GCIN
from dbnivec import audio, files
from dbnivec.tone.text.pinyin import TONE_COUNT, inventory, read_pinyin

Prompts = Iterable[tuple[Path, str]]

# gcin-voice's folders follow zhuyin and leave tone 1 unmarked. Their suffix 1 is the neutral tone.
GCIN_SUFFIXES = {1: "", 2: "2", 3: "3", 4: "4"}


def aishell3(corpus: Path) -> Iterator[tuple[Path, str]]:
    """Each recording with the corpus's own pinyin."""
    paths = {path.stem: path for path in audio.find_audio(corpus)}
    for content in sorted(corpus.glob("*/content.txt")):
        for name, *tokens in map(str.split, files.read_text(content).splitlines()):
            yield paths[Path(name).stem], " ".join(tokens[1::2])


def lone_syllables(voice: str) -> Iterator[tuple[Path, str]]:
    """One of gcin-voice's two speakers, in tones 1 to 4."""
    for base in sorted({each.base for each in inventory().values()}):
        for tone, suffix in GCIN_SUFFIXES.items():
            path = GCIN / (convert(f"{base}1", Style.BOPOMOFO, True) + suffix) / f"{voice}.ogg"
            if path.exists():
                yield path, f"{base}{tone}"


def confusions(model: Any, prompts: Prompts) -> np.ndarray:
    """Reference x hypothesis, with a last column for "no speech". The model is told no tones."""
    counts = np.zeros((TONE_COUNT, TONE_COUNT + 1), int)
    for path, pinyin in prompts:
        truth = read_pinyin(pinyin)
        answer = model.predict(path, " ".join(str(each)[:-1] for each in truth))["syllables"]
        hypotheses = [each["tone"] for each in answer] or [TONE_COUNT] * len(truth)
        np.add.at(counts, (np.array([each.tone for each in truth]), hypotheses), 1)
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a bundle's folder, or tone")
    parser.add_argument("aishell3", type=Path, help="holds train/ and test/")
    args = parser.parse_args()
    model = dbnivec.load(args.model)
    sets = {f"gcin-voice {voice}.ogg": lone_syllables(voice) for voice in "35"}
    for name, prompts in {"AISHELL-3": aishell3(args.aishell3), **sets}.items():
        counts = confusions(model, prompts)
        if counts.any():
            print(f"{name}: {np.trace(counts) / counts.sum():.1%} of {counts.sum()}\n{counts}")
        else:
            print(f"{name}: no recordings found")


if __name__ == "__main__":
    main()
