"""A recogniser's answer as a Praat TextGrid, or as a picture of the pitch contour."""

from pathlib import Path

import numpy as np

from dbnivec.features.pitch import VOICED, pitch
from dbnivec.files import atomic
from dbnivec.tone import annotations
from dbnivec.tone.annotations import Interval
from dbnivec.tone.frontend import frame_seconds
from dbnivec.tone.recogniser import Answer, Recogniser

# Users' Praat scripts find the tiers by these names.
TIERS = {"syllables": "syllable", "tone heard": "tone", "tone expected": "expected"}
MARGIN_SECONDS = 0.1
WIDEST_INCHES = 200
INK, RIGHT, WRONG = "#1c2530", "#2d6fae", "#c0392b"


def write_textgrid(path: Path, answer: Answer, seconds: float) -> None:
    tiers = {
        tier: [
            Interval(each["start"], each["end"], str(each[field]))
            for each in answer["syllables"]
            if each[field] is not None
        ]
        for tier, field in TIERS.items()
    }
    annotations.write_textgrid(path, tiers, seconds)


def write_picture(path: Path, answer: Answer, samples: np.ndarray, model: Recogniser) -> None:
    """`samples` are as `audio.load` gives them. Nothing is drawn for audio without speech."""
    from matplotlib.figure import Figure

    if not (syllables := answer["syllables"]):
        return
    voicing, f0 = pitch(samples, model.mfcc, model.pitch).T
    times = (np.arange(len(f0)) + 0.5) * frame_seconds(model.mfcc)
    start, end = syllables[0]["start"] - MARGIN_SECONDS, syllables[-1]["end"] + MARGIN_SECONDS
    shown = (voicing > VOICED) & (start <= times) & (times <= end)
    figure = Figure(figsize=(min(3 + 3 * (end - start), WIDEST_INCHES), 3.2), layout="constrained")
    axes = figure.add_subplot(xlim=(start, end), xlabel="seconds", ylabel="F0 (Hz)")
    axes.plot(times, np.where(shown, f0, np.nan), ".-", color=INK, markersize=3)
    (low, high), middle = axes.get_ylim(), np.median(f0)
    axes.set_ylim(min(low, 0.7 * middle), max(high, 1.4 * middle))  # so a level tone looks level
    axes.spines[["top", "right"]].set_visible(False)
    for each in syllables:
        wrong = each["expected"] not in (None, each["tone"])
        colour = WRONG if wrong else RIGHT
        label = f"{each['syllable']}\n{each['tone']}"
        if wrong:
            label += f", not {each['expected']}"
        axes.axvspan(each["start"], each["end"], facecolor=colour, edgecolor=INK, alpha=0.1)
        place = (each["start"] + each["end"]) / 2, 1.02
        axes.text(*place, label, color=colour, ha="center", transform=axes.get_xaxis_transform())
    with atomic(path) as partial:
        figure.savefig(partial, format=path.suffix[1:])
