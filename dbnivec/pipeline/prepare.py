"""Stage 1 of both papers: from a corpus to Kaldi data dirs and speaker-independent folds."""

import argparse
import shlex
from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from dbnivec.corpus.folds import ALWAYS_TRAIN, EVERYTHING, assign_folds
from dbnivec.corpus.listing import Corpus, join_for_testing, read_corpus_dir, tidied
from dbnivec.corpus.spreadsheet import read_spreadsheet
from dbnivec.errors import InputError
from dbnivec.files import write_json
from dbnivec.jobs.fingerprints import digest
from dbnivec.kaldi.datadir import LISTS, data_dir_lists
from dbnivec.kaldi.lists import write_list
from dbnivec.pipeline.archives import write_sidecar
from dbnivec.pipeline.data import GIVEN
from dbnivec.pipeline.experiment import Experiment
from dbnivec.pipeline.step import load_script, option, writes

SETS = (EVERYTHING, "train", "test")
_WRITTEN = [GIVEN.get(name, name) for name in (*LISTS, "spk2utt", "utt2uniq")]

# The parameters that both papers' first steps have.
DATA = writes(
    "the data dir all/, and train/ and test/ if the corpus has its own split",
    *(f"{name}/{file}" for name in SETS for file in _WRITTEN),
)
EXP = writes(
    "utt2fold, and corpus.json: its name and further columns",
    "utt2fold",
    "utt2fold.json",
    "corpus.json",
)
CORPUS = option(None, "reads a data dir, a spreadsheet, or a folder that --local can list")
TEST_CORPUS = option(None, "reads another, to be scored while all of --corpus trains")
FOLDS = option(None, "speaker, session, a number, or none to test nothing")
LOCAL = option(None, "reads a recipe's script that lists its corpus")
LOCAL_OPTIONS = option("", "that script's own options, in one word")


@cache
def local_script(script: Path | None) -> dict[str, Any]:
    """The names that the recipe defines: `list_corpus`, and maybe `get_corpus`, `add_options`."""
    return load_script(str(script)) if script else {}


@cache
def find_corpus(
    column: str,
    data: Path,
    exp: Path,
    corpus: Path | None,
    test_corpus: Path | None,
    local: Path | None,
    local_options: str,
    encoding: str | None,
    **settings: Any,
) -> Corpus:
    """--corpus and --test-corpus as one corpus. `column` is what it must give: label or text."""
    script, parser = local_script(local), argparse.ArgumentParser(str(local))
    if "add_options" in script:
        script["add_options"](parser)
    options = {"corpus": corpus and str(corpus), "test_corpus": test_corpus and str(test_corpus)}
    options |= {"encoding": encoding, **vars(parser.parse_args(shlex.split(local_options)))}
    recipe = local.parents[1] if local else data.parent
    experiment = Experiment(recipe, data, exp, SimpleNamespace(**settings), options)

    def read(path: Path) -> Corpus:
        if path.is_file():
            return read_spreadsheet(path, column, encoding)
        if "list_corpus" in script and not (path / "utt2spk").exists():
            return tidied(script["list_corpus"](path, experiment), column)
        if path.resolve().parent == data.resolve() and path.name in SETS:
            raise InputError(f"{path}: the recipe writes its own lists here; choose another --work")
        given = settings.get("given_features", False)
        return read_corpus_dir(path, column, encoding, given_features=given)

    if not corpus and "get_corpus" not in script:
        raise InputError("say where the corpus is, with --corpus")
    found = read(corpus or script["get_corpus"](experiment))
    return join_for_testing(found, read(test_corpus)) if test_corpus else found


def without_features(corpus: Corpus) -> Corpus:
    """With audio alone. Its durations are measured again."""
    if lacking := [each.id for each in corpus.everything if not each.wav]:
        raise InputError(f"{corpus.name}: {lacking[0]} has features but no audio; add a wav.scp")
    bare = [replace(each, feats=None, vad=None, duration=None) for each in corpus.everything]
    return corpus.with_utterances(bare)


def corpus_digest(corpus: Corpus) -> dict[str, str]:
    """For the record of a step that reads a corpus, whose files it cannot name beforehand."""
    return {"the corpus": digest(repr(replace(corpus, remarks=())))}


def folds_of(corpus: Corpus, scheme: str | None) -> dict[str, str]:
    if scheme == "none":
        return {each.id: ALWAYS_TRAIN for each in corpus.everything}
    return assign_folds(corpus, scheme)


def data_sets(utt2fold: Mapping[str, str]) -> dict[str, set[str]]:
    """The ids of each data dir."""
    sets = {EVERYTHING: set(utt2fold)}
    if set(utt2fold.values()) == {ALWAYS_TRAIN, "test"}:
        sets |= {name: {key for key in utt2fold if utt2fold[key] == name} for name in SETS[1:]}
    return sets


def write_corpus(corpus: Corpus, utt2fold: Mapping[str, str], data: Path, exp: Path) -> None:
    for remark in corpus.remarks:
        print(f"  {remark}")
    lists = {exp / "utt2fold": utt2fold}
    for name, keys in data_sets(utt2fold).items():
        own = data_dir_lists((each for each in corpus.everything if each.id in keys), data / name)
        if corpus.sources:
            own["utt2uniq"] = {key: corpus.sources.get(key, key) for key in keys}
        lists |= {data / name / GIVEN.get(file, file): lines for file, lines in own.items()}
    for path, lines in lists.items():
        write_list(path, lines)
    write_sidecar(exp / "utt2fold", skipped=corpus.skipped)
    write_json(
        exp / "corpus.json", {"name": corpus.name, "note": corpus.note, "columns": corpus.columns}
    )
