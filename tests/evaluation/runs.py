"""Work folders with made-up predictions, scored by the recipes' own steps."""

import json

import numpy as np

from dbnivec.evaluation.predictions import predictions_name, write_items, write_predictions
from dbnivec.files import write_json
from dbnivec.pipeline.step import load_step
from tests.conftest import ROOT

EMOTIONS = ["angry", "happy", "sad"]
SCORING = {"emotion": "steps/emotion/10_score.py", "tone": "steps/tone/09_score.py"}
# What could act on a page, a table, a spreadsheet or TeX.
ODD = [
    "</script><script>window.hacked=1</script>",
    "<img src=x onerror=window.hacked=1>",
    "=1+1",
    "[a](b) *c* _d_ `e` ~~f~~ $g|h$ &amp; \\",
    '{x} 100% #1 ^ -- "é" 高兴 \\input',
]


def made_up_items(count=240, classes=EMOTIONS, **further):
    numbers = range(count)
    return {
        "id": [f"u-{n:03d}" for n in numbers],
        "reference": [classes[n % 7 % len(classes)] for n in numbers],
        "fold": [f"fold{n % 2 + 1}" for n in numbers],
        "speaker": [f"s{n % 8}" for n in numbers],
        **further,
    }


def made_up_scores(references, classes, skill, seed):
    noise = np.random.default_rng(seed).normal(size=(len(references), len(classes)))
    scores = np.exp(skill * np.equal.outer(references, classes) + noise)
    return scores / scores.sum(1, keepdims=True)


def scored(work, skills, *options, items=None, corpus="my.csv", paper="emotion", seeds=(0,)):
    """The folder exp/ of a run whose systems have these `skills`."""
    exp, items, files = work / "exp", items or made_up_items(), []
    classes = sorted(set(items["reference"]))
    write_items(exp / "items.tsv", items)
    write_json(exp / "corpus.json", {"name": corpus, "note": ""})
    for number, (name, skill) in enumerate(skills.items()):
        for seed in seeds:
            files.append(exp / name / predictions_name(seed, seeds))
            scores = made_up_scores(items["reference"], classes, skill, [number, seed])
            write_predictions(files[-1], items, classes, scores)
    words = [*options, *(f"--seed={seed}" for seed in seeds), "--corpus", exp / "corpus.json"]
    step = load_step(str(ROOT / SCORING[paper]))
    step.run(list(map(str, [*words, exp / "items.tsv", *files, exp])))
    return exp


def results_of(exp):
    return json.loads((exp / "results.json").read_text("utf-8"))
