"""Running recipes and commands as a user does."""

import csv
import json
import os
import subprocess
import sys

from tests.conftest import ROOT

ENV = os.environ | {"DBNIVEC_VENV": sys.prefix}
# Models small enough for a few seconds of audio.
TINY = """
ubm = {num_gauss = 4, num_iters = 3}
emotion_gmm = {num_gauss = 2, num_iters = 2}
pretrain = {hidden = [16, 16], epochs = 1}
finetune = {epochs = 2, batch_size = 64}
ivector = {dim = 8, num_iters = 3}
"""


def command(recipe, work, *options):
    return [str(ROOT / "egs" / recipe / "run.sh"), "--work", str(work), *map(str, options)]


def run(recipe, work, *options, env=None, ok=True):
    """Its output. It must succeed, or with `ok=False` be refused without a traceback."""
    return checked(command(recipe, work, *options), ENV | (env or {}), ok)


def dbnivec(*words, ok=True):
    return checked([sys.executable, "-m", "dbnivec", *map(str, words)], ENV, ok)


def checked(words, env, ok=True, **options):
    result = subprocess.run(words, env=env, capture_output=True, text=True, **options)
    assert (result.returncode == 0) == ok, result.stdout + result.stderr
    assert "Traceback" not in result.stderr, result.stderr
    return result.stdout + result.stderr


def results(work):
    return json.loads((work / "exp/results.json").read_text())


def rows(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def predictions(work):
    """The bytes of every predictions.tsv below `work`."""
    found = {p.relative_to(work): p.read_bytes() for p in work.rglob("predictions*.tsv")}
    assert found
    return found


def write_csv(path, lines, header="path,speaker,label"):
    path.write_text("\n".join([header, *(",".join(map(str, line)) for line in lines)]), "utf-8")
    return path
