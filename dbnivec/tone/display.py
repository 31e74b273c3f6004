"""A recogniser's answer as the tiers of a Praat TextGrid, or as pictures of the pitch contour."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from dbnivec.features.pitch import VOICED
from dbnivec.files import atomic
from dbnivec.storage.bundle import Answer
from dbnivec.tone.annotations import UNNAMED, Interval
from dbnivec.tone.frontend import timed
from dbnivec.tone.recogniser import Recognition
from dbnivec.tone.search import phones

Line = Sequence[Answer]  # syllables

LINE_SECONDS, PAGE_LINES = 5.0, 5
MARGIN_SECONDS = 0.1
INK, RIGHT, WRONG, DOUBTFUL = "#1c2530", "#2d6fae", "#c0392b", "#8a6d00"


def tiers(answer: Answer, found: Recognition | None, shift: float) -> dict[str, list[Interval]]:
    """Users' Praat scripts find the tiers by these names, and by their order."""
    spoken = _spoken(answer)

    def tier(labels: Sequence[object]) -> list[Interval]:
        pairs = zip(spoken, labels, strict=True)
        return [Interval(x["start"], x["end"], str(name)) for x, name in pairs if name is not None]

    extra = [
        Interval(x["start"], x["end"], "untranscribed") for x in answer.get("untranscribed", [])
    ]
    units = timed(*phones(found.alignment.units, found.alignment.spans), shift) if found else []
    return {
        "syllables": tier([each["syllable"] or UNNAMED for each in spoken]),
        "tone heard": tier([each["tone"] for each in spoken]),
        "tone expected": tier([each["expected"] for each in spoken]),
        "characters": tier([each["character"] for each in spoken]),
        "phones": units,
        "confidence": tier([f"{max(each['scores'].values()):.2f}" for each in spoken]),
        "notes": sorted(tier(["doubtful" if x["doubtful"] else None for x in spoken]) + extra),
    }


def pages(answer: Answer) -> list[Sequence[Line]]:
    """The syllables in lines that are short enough to read."""
    lines: list[list[Answer]] = []
    for each in _spoken(answer):
        if not lines or each["end"] - lines[-1][0]["start"] > LINE_SECONDS:
            lines.append([])
        lines[-1].append(each)
    return [lines[at : at + PAGE_LINES] for at in range(0, len(lines), PAGE_LINES)]


def write_picture(path: Path, page: Sequence[Line], pitch: np.ndarray, shift: float) -> None:
    """`pitch` is the whole recording's frames x (voicing, F0), which are `shift` seconds apart."""
    from matplotlib.figure import Figure

    seconds = max(line[-1]["end"] - line[0]["start"] for line in page) + 2 * MARGIN_SECONDS
    size = 3 + 3 * min(seconds, 1.1 * LINE_SECONDS), 0.6 + 2.6 * len(page)
    figure = Figure(figsize=size, layout="constrained")
    rows = figure.subplots(len(page), sharey=True, squeeze=False)[:, 0]
    times, drawn = (np.arange(len(pitch)) + 0.5) * shift, []
    for axes, line in zip(rows, page, strict=True):
        start, end = line[0]["start"] - MARGIN_SECONDS, line[-1]["end"] + MARGIN_SECONDS
        own = slice(*np.searchsorted(times, [start, end]))
        voicing, f0 = pitch[own].T
        axes.plot(times[own], np.where(voicing > VOICED, f0, np.nan), ".-", color=INK, markersize=3)
        axes.set(xlim=(start, start + seconds), ylabel="F0 (Hz)")
        axes.spines[["top", "right"]].set_visible(False)
        drawn.append(f0)
        for each in line:
            _draw_syllable(axes, each)
    (low, high), middle = rows[-1].get_ylim(), np.median(np.concatenate(drawn))
    limits = min(low, 0.7 * middle), max(high, 1.4 * middle)  # so a level tone looks level
    rows[-1].set(xlabel="seconds", ylim=limits)
    with atomic(path) as partial:
        figure.savefig(partial, format=path.suffix[1:])


def _draw_syllable(axes: Any, each: Answer) -> None:
    label, colour = f"{each['syllable'] or ''}{'?' * each['doubtful']}\n{each['tone']}", RIGHT
    if each["expected"] not in (None, each["tone"]):
        label, colour = f"{label}, not {each['expected']}", WRONG
    if each["doubtful"]:
        colour = DOUBTFUL
    axes.axvspan(each["start"], each["end"], facecolor=colour, edgecolor=INK, alpha=0.1)
    place = (each["start"] + each["end"]) / 2, 1.02
    axes.text(*place, label, color=colour, ha="center", transform=axes.get_xaxis_transform())


def _spoken(answer: Answer) -> list[Answer]:
    return [each for each in answer["syllables"] if each["tone"] is not None]
