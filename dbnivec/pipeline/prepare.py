"""Stage 1 of both papers: from a corpus to Kaldi data dirs and speaker-independent folds."""

import runpy
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from dbnivec.errors import InputError
from dbnivec.files import write_json
from dbnivec.jobs.fingerprints import digest
from dbnivec.jobs.task import Task
from dbnivec.kaldi.datadir import Utterance, data_dir_lists, read_data_dir
from dbnivec.kaldi.lists import write_list
from dbnivec.pipeline.corpus import Corpus
from dbnivec.pipeline.experiment import GIVEN, Experiment
from dbnivec.pipeline.folds import assign_folds
from dbnivec.pipeline.spreadsheet import read_spreadsheet


def local_script(recipe: Path, paper: str) -> dict[str, Any]:
    """The names that the recipe defines: `list_corpus`, and maybe `get_corpus`, `add_options`."""
    script = recipe / "local" / f"prepare_{paper}.py"
    return runpy.run_path(str(script)) if script.exists() else {}


def find_corpus(exp: Experiment, column: str) -> Corpus:
    """--corpus and --test-corpus as one corpus. `column` is what it must give: label or text."""
    local = local_script(exp.recipe, exp.paper)

    def read(path: Path) -> Corpus:
        if path.is_file():
            return read_spreadsheet(path, column, exp.options["encoding"])
        if (path / "utt2spk").exists() or "list_corpus" not in local:
            return _read_data_dir(exp, path, column)
        return local["list_corpus"](path, exp)

    path, test_path = exp.path_option("corpus"), exp.path_option("test_corpus")
    if not path and "get_corpus" not in local:
        raise InputError("say where the corpus is, with --corpus")
    corpus = read(path or local["get_corpus"](exp))
    if not test_path:
        return corpus
    other = read(test_path)
    return Corpus(
        f"{corpus.name}, tested on {other.name}",
        [*corpus.utterances, *(corpus.test or [])],
        [*other.utterances, *(other.test or [])],
        {**corpus.skipped, **other.skipped},
        corpus.note or other.note,
    )


def _read_data_dir(exp: Experiment, folder: Path, column: str) -> Corpus:
    if folder.resolve().parent == exp.data and folder.name in ("all", "train", "test"):
        raise InputError(f"{folder}: the recipe writes its own lists here; choose another --work")
    utterances = read_data_dir(folder, exp.options["encoding"])
    if getattr(utterances[0], column) is None:
        name = {"label": "utt2label"}.get(column, column)
        raise InputError(f"{folder}: has no {name}; add one, with a line `id {column}` for each id")
    return Corpus(f"{folder.parent.name}/{folder.name}", utterances)


def data_task(exp: Experiment, corpus: Corpus) -> Iterator[Task]:
    """Writes data/<set>/, exp/utt2fold, exp/corpus.json and exp/skipped/corpus."""
    sets = {"all": corpus.utterances}
    if corpus.test is not None:
        sets = {"train": corpus.utterances, "test": corpus.test}
    lists = {
        exp.dir / "utt2fold": assign_folds(corpus),
        exp.dir / "skipped" / "corpus": dict(corpus.skipped),
    }
    for name, utterances in sets.items():
        for file, lines in data_dir_lists(map(_undated, utterances), exp.data / name).items():
            lists[exp.data / name / GIVEN.get(file, file)] = lines
    about = {"name": corpus.name, "note": corpus.note}
    yield Task(
        "data",
        partial(_write, lists, exp.dir / "corpus.json", about),
        inputs=[],
        outputs=[*lists, exp.dir / "corpus.json"],
        settings={
            "the corpus": digest([about, *(sorted(each.items()) for each in lists.values())])
        },
        inline=True,
    )


def _undated(utterance: Utterance) -> Utterance:
    """Durations are measured again wherever there is audio."""
    return replace(utterance, duration=None) if utterance.wav and utterance.duration else utterance


def _write(lists: Mapping[Path, dict[str, str]], path: Path, about: object) -> None:
    for each, lines in lists.items():
        write_list(each, lines)
    write_json(path, about)
