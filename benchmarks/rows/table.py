"""CREMA-D's whole table on all cores, against PyTorch loops that only train its networks.

The loops are timed for one epoch of one fold, and that is multiplied up to every epoch of every
network. They are granted perfect use of all the cores.
"""

import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.harness import Agreement, Bench, Row
from benchmarks.recipe_runs import RECIPES, run_recipe
from dbnivec.emotion.network import PretrainedRbms
from dbnivec.emotion.settings import Settings
from dbnivec.emotion.systems import PAPER
from dbnivec.errors import InputError
from dbnivec.files import read_json
from dbnivec.kaldi.datadir import write_data_dir
from dbnivec.kaldi.tables import read_int_vectors, read_matrices
from dbnivec.models.dbn.network import Examples
from dbnivec.pipeline.prepare import local_script
from dbnivec.storage import store
from dbnivec.threads import cores

DBNS = [name for name in PAPER[1:] if "+" not in name]


def run(bench: Bench) -> Iterator[Row]:
    data, work = bench.work / "cremad_data", bench.work / "cremad"
    list_corpus = local_script(RECIPES / "cremad/local/prepare_emotion.py")["list_corpus"]
    corpus = list_corpus(bench.corpora / "cremad", None)
    shuffled = np.random.default_rng(0).permutation(len(corpus.utterances))
    write_data_dir(data, [corpus.utterances[i] for i in shuffled[: bench.scaled(len(shuffled))]])
    process, start = run_recipe(work, "--corpus", data), time.perf_counter()
    if process.wait():
        raise InputError(f"the recipe failed in {work}")
    ours = time.perf_counter() - start

    exp = work / "exp"
    ua = {name: each["ua"] for name, each in read_json(exp / "results.json")["systems"].items()}
    behind = ua["ivector"] - np.mean([ua[name] for name in DBNS])
    check = Agreement("UA of `ivector` less the DBNs' mean", behind, 1 if bench.scale >= 1 else 5)
    title = f"CREMA-D's whole table, {cores()} cores"
    yield Row(title, "PyTorch loops, DBN epochs only", _loops(bench, exp), ours, 2.5, check)


def _loops(bench: Bench, exp: Path) -> float:
    from benchmarks import torch_loops

    rbm, tuning, results = Settings().pretrain, Settings().finetune, read_json(exp / "results.json")
    start = store.load(exp / "pretrain/fold1/final.rbms", PretrainedRbms)
    classes = results["classes"]
    tables = (
        read_matrices(exp / "mfcc/fold1/train.scp"),
        read_int_vectors(exp / "frame_labels/fold1/emotions_smooth0.scp"),
        read_matrices(exp / "frame_labels/fold1/posteriors.scp"),
    )
    raw, labels, posteriors = (np.concatenate([x for _, x in table]) for table in tables)
    examples = Examples(inputs := start.standardise(raw), labels.astype(np.int64), posteriors)
    few = Examples._make(np.asarray(each)[:1024] for each in examples)
    torch_loops.finetune(start.stack, few, len(classes), tuning)  # a warm-up
    pretraining, _ = bench.time(lambda: torch_loops.pretrain(inputs, replace(rbm, epochs=1)))
    once = start.stack, examples, len(classes), replace(tuning, epochs=1)
    finetuning, _ = bench.time(lambda: torch_loops.finetune(*once))
    a_fold = pretraining * rbm.epochs + finetuning * tuning.epochs * len(DBNS)
    frames = sum(len(each) for _, each in read_matrices(exp / "mfcc/feats.scp"))
    return a_fold * (results["folds"] - 1) * frames / len(inputs) / cores()
