"""CREMA-D's whole table on all cores, against PyTorch loops that only train its networks.

The loops are timed for one epoch of one fold, and that is multiplied up to every epoch of every
network. They are granted perfect use of all the cores.
"""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from dbnivec.emotion.data import classes
from dbnivec.emotion.features import MFCC

from benchmarks.harness import Agreement, Bench, Row
from benchmarks.recipe_runs import RECIPES, run_recipe
from dbnivec.emotion.network import Pretrained, stack_path, training_examples
from dbnivec.emotion.systems import dbn_systems
from dbnivec.errors import InputError
from dbnivec.files import read_json
from dbnivec.jobs.processes import cores
from dbnivec.kaldi.datadir import write_data_dir
from dbnivec.kaldi.tables import read_matrices
from dbnivec.models.dbn.network import Examples
from dbnivec.pipeline import store
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.prepare import local_script


def run(bench: Bench) -> Iterator[Row]:
    data, work = bench.work / "cremad_data", bench.work / "cremad"
    list_corpus = local_script(RECIPES / "cremad", "emotion")["list_corpus"]
    corpus = list_corpus(bench.corpora / "cremad", None)
    shuffled = np.random.default_rng(0).permutation(len(corpus.utterances))
    write_data_dir(data, [corpus.utterances[i] for i in shuffled[: bench.scaled(len(shuffled))]])
    process, start = run_recipe(work, "--corpus", data), time.perf_counter()
    if process.wait():
        raise InputError(f"the recipe failed in {work}")
    ours = time.perf_counter() - start

    exp = Experiment.load(work)
    ua = {name: each["ua"] for name, each in read_json(exp.dir / "results.json")["systems"].items()}
    behind = ua["ivector"] - np.mean([ua[name] for name in dbn_systems(exp)])
    check = Agreement("UA of `ivector` less the DBNs' mean", behind, 1 if bench.scale >= 1 else 5)
    title = f"CREMA-D's whole table, {cores()} cores"
    yield Row(title, "PyTorch loops, DBN epochs only", _loops(bench, exp), ours, 1.25, check)


def _loops(bench: Bench, exp: Experiment) -> float:
    from benchmarks import torch_loops

    fold, rbm, tuning = exp.folds[0], exp.settings.pretrain, exp.settings.finetune
    start = store.load(stack_path(exp, fold), Pretrained)
    inputs, labels, posteriors = next(training_examples(exp, "dbn", fold, start.standardise))
    examples = Examples(inputs, labels.astype(np.int64), posteriors)
    few = Examples._make(np.asarray(each)[:1024] for each in examples)
    torch_loops.finetune(start.stack, few, len(classes(exp)), tuning)  # a warm-up
    pretraining, _ = bench.time(lambda: torch_loops.pretrain(inputs, replace(rbm, epochs=1)))
    once = start.stack, examples, len(classes(exp)), replace(tuning, epochs=1)
    finetuning, _ = bench.time(lambda: torch_loops.finetune(*once))
    a_fold = pretraining * rbm.epochs + finetuning * tuning.epochs * len(dbn_systems(exp))
    frames = sum(len(each) for _, each in read_matrices(exp.dir / MFCC / "feats.scp"))
    return a_fold * (len(exp.folds) - 1) * frames / len(inputs) / cores()
