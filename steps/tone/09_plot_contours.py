#!/usr/bin/env python3
"""For the report: the mean pitch contour of each tone."""

from itertools import compress
from pathlib import Path

import numpy as np

from dbnivec.evaluation.plots import Plot
from dbnivec.features.pitch import VOICED
from dbnivec.files import write_json
from dbnivec.pipeline.archives import Table
from dbnivec.pipeline.step import reads, step, writes
from dbnivec.tone.alignment import is_spoken
from dbnivec.tone.syllables import read_labels, reads_labels

POINTS, UTTERANCES = 10, 1000


@step(light=True)
def main(
    pitch: Path = reads("an scp of voicing and F0"),
    labels: Path = reads_labels(),
    spans: Path = reads("an scp of the syllables' spans"),
    plot: Path = writes("a JSON file, for the --sidecars of 09_score.py"),
) -> None:
    texts, tracks, table = read_labels(labels), Table(pitch), Table(spans)
    keys = list(texts)[:: 1 + len(texts) // UTTERANCES]
    places = (np.arange(POINTS) + 0.5) / POINTS
    contours, spoken_tones = [], []
    for key in keys:
        voicing, f0 = tracks[key].T
        spoken = is_spoken(table[key])
        spoken_tones += [each.tone for each in compress(texts[key], spoken)]
        starts, ends = table[key][spoken].T[..., None]
        semitones = 12 * np.log2(f0)
        frames = (starts + places * (ends - starts)).astype(int)
        contours.append(semitones[frames] - np.median(semitones[voicing > VOICED]))
    stacked, tones = np.concatenate(contours), np.array(spoken_tones)
    means = {f"tone {tone}": stacked[tones == tone].mean(0) for tone in np.unique(tones)}
    figure = Plot(
        title="Mean pitch contour of each tone",
        x_label="per cent of the syllable",
        y_label="semitones from the utterance's median",
        series={name: ((100 * places).tolist(), mean.tolist()) for name, mean in means.items()},
        scatter=False,
    )
    write_json(plot, {"plots": [figure]})
