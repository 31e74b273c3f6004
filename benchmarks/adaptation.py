"""What `dbnivec adapt` gains on BanglaSER from 100 clips, on other speakers than theirs.

usage: python -m benchmarks.adaptation BUNDLE BANGLASER_SPREADSHEET
The speakers whose numbers divide by 3 served to design the method, and are left out.
"""

import sys
from contextlib import suppress
from pathlib import Path

import numpy as np

import dbnivec
from dbnivec.cli.inputs import read_labelled
from dbnivec.cli.labelled import choose
from dbnivec.errors import NoSpeech, reported
from dbnivec.evaluation.scores import accuracies
from dbnivec.kaldi.datadir import read_waves
from dbnivec.models.adaptation import Examples, fit_adapter

DRAWS, CLIPS, SPEAKERS = 20, 100, 8


def main(bundle: str, spreadsheet: str) -> None:
    model, corpus = dbnivec.load(bundle), read_labelled(Path(spreadsheet), "label")
    waves = read_waves([u for u in corpus.everything if int(u.speaker) % 3], model.sample_rate)
    rows = []
    for each, samples in waves:
        with suppress(NoSpeech):
            rows.append((each.speaker, each.label, *model.analyse(samples)))
    speakers, labels, embeddings, probabilities = map(np.array, zip(*rows, strict=True))
    old, new = model.classes, sorted(set(labels))
    examples = Examples(embeddings, probabilities, np.searchsorted(new, labels))
    known = [name for name in new if name in old]
    # The classes that are tested, and those among which the models may choose.
    cases = {
        f"all {len(new)}, as `evaluate` scores them": (new, [*old, *new]),
        f"all {len(new)}, choosing among them": (new, new),
        f"the {len(known)} that the model knows, choosing among them": (known, known),
    }
    scores = np.zeros((len(cases), 2, DRAWS))
    for seed in range(DRAWS):
        rng = np.random.default_rng(seed)
        training = np.isin(speakers, rng.choice(np.unique(speakers), SPEAKERS, replace=False))
        clips = rng.choice(np.flatnonzero(training), CLIPS, replace=False)
        adapter = fit_adapter(examples.where(clips), old, new, balanced=True)
        models = (probabilities, old), (adapter.probabilities(examples.analysis), new)
        for own, (tested, among) in zip(scores, cases.values(), strict=True):
            test = ~training & np.isin(labels, tested)
            answers = (choose(found[test], classes, among) for found, classes in models)
            own[:, seed] = [accuracies(labels[test], each)["ua"] for each in answers]
    print("| classes | UA before | UA after | gain | least gain |\n|---|---:|---:|---:|---:|")
    for name, (before, after) in zip(cases, scores, strict=True):
        figures = before.mean(), after.mean(), (after - before).mean(), (after - before).min()
        print(f"| {name} | {' | '.join(f'{each:.1f}' for each in figures)} |")


if __name__ == "__main__":
    with reported("adaptation"):
        if len(sys.argv) != 3:
            sys.exit(__doc__)
        main(*sys.argv[1:])
