"""The systems to compare, from work folders and from users' own files of predictions."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from dbnivec.corpus.cells import read_cells
from dbnivec.corpus.headers import find_columns
from dbnivec.corpus.labels import with_classes
from dbnivec.corpus.spellings import folded, is_missing, one_spelling
from dbnivec.errors import InputError
from dbnivec.evaluation.predictions import (
    Predictions,
    predictions_name,
    read_items,
    read_predictions,
    system_and_seed,
    unquoted,
)
from dbnivec.evaluation.tables import replaced_note
from dbnivec.files import read_json
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.lists import read_list

# Headers as in headers.py. Where several stand, the earliest here is taken.
SYNONYMS = {
    "reference": "reference ref truth groundtruth gold true truelabel ytrue actual target label",
    "hypothesis": "hypothesis hyp prediction predicted pred predictedlabel ypred",
}
SYLLABLE_ID = re.compile(r"(.+)-\d{3,}")


@dataclass(frozen=True)
class System:
    name: str
    origin: Path  # what tells it from another of its name: its run's folder, or its file's
    runs: Mapping[int, Predictions]  # by seed
    speakers: Mapping[str, str] = field(default_factory=dict)  # by id, as far as they are known
    is_baseline: bool = False  # in its own run
    notes: Sequence[str] = ()

    @property
    def first(self) -> Predictions:
        return next(iter(self.runs.values()))


def read_systems(paths: Sequence[Path], encoding: str | None = None) -> dict[str, System]:
    """By distinct names, with their items in one order and their classes in one spelling."""
    found: dict[Path, System] = {}
    for path in paths:
        for each in _folder(path, encoding) if path.is_dir() else [_file(path, encoding)]:
            found.setdefault(each.first.path.resolve(), each)
    systems = list(found.values())
    spelling = _spelling([run for each in systems for run in each.runs.values()])
    model = _respelt(systems[0].first, spelling)

    def matched(run: Predictions) -> Predictions:
        run = _respelt(run, spelling).matched(model.ids, model.references, model.path)
        if set(run.references).isdisjoint([*run.hypotheses, *run.classes]):
            raise InputError(
                f"{run.path}: no hypothesis is a class of the references, which are such as "
                f"{run.references[0]} and not {run.hypotheses[0]}; name the classes alike"
            )
        return run

    return {
        name: replace(each, runs={seed: matched(run) for seed, run in each.runs.items()})
        for name, each in zip(_told_apart(systems), systems, strict=True)
    }


def speakers_of(systems: Sequence[System]) -> list[str] | None:
    """Of each item. Where the systems differ, the fewest speakers make the safest test."""
    known = []
    for each in systems:
        speakers = [each.speakers.get(key, "") for key in each.first.ids]
        if all(speakers) and speakers != each.first.ids:  # in Kaldi, that stands for unknown
            known.append(speakers)
    return min(known, key=lambda speakers: len(set(speakers)), default=None)


def _folder(path: Path, encoding: str | None) -> Iterator[System]:
    """A work folder, its exp/, one system's folder there, or what `dbnivec evaluate` wrote."""
    folder = path.resolve()
    for exp in (folder / "exp", folder):
        if (exp / "results.json").exists():
            return _run(exp, None)
    if (folder / "predictions.tsv").exists():
        listed = folder.parent / "results.json"
        if listed.exists() and folder.name in read_json(listed).get("systems", ()):
            return _run(folder.parent, folder.name)
        return iter([_file(path / "predictions.tsv", encoding)])
    inner = " or ".join(str(each.parents[1]) for each in sorted(path.glob("*/exp/results.json")))
    cure = f"name {inner}" if inner else "name a finished run, or a file of predictions"
    raise InputError(f"{path}: has no exp/results.json; {cure}")


def _run(exp: Path, only: str | None) -> Iterator[System]:
    """The systems and seeds of its last scoring. Whatever else lies there may be stale."""
    results = read_json(exp / "results.json")
    if not (isinstance(results, dict) and results.get("systems") and results.get("seeds")):
        raise InputError(f"{exp / 'results.json'}: is not dbnivec's; name files of predictions")
    seeds, speakers = results["seeds"], None
    notes = [*results.get("notes", []), replaced_note(results.get("replaced", []))]
    alone = len(results["systems"]) == 1 and (exp / "predictions.tsv").exists()
    for name in [only] if only else results["systems"]:
        folder = exp if alone else exp / name
        runs = {seed: read_predictions(folder / predictions_name(seed, seeds)) for seed in seeds}
        speakers = speakers or _listed_speakers(exp, runs[seeds[0]].ids)
        yield System(name, _work(exp), runs, speakers, name == results.get("baseline"), notes)


def _work(folder: Path) -> Path:
    return folder.parent if folder.name == "exp" else folder


def _listed_speakers(exp: Path, ids: Sequence[str]) -> dict[str, str]:
    """From items.tsv, or in a work folder from before there was one, from the data dirs."""
    if (exp / "items.tsv").exists():
        items = read_items(exp / "items.tsv", ("id", "speaker"))
        return dict(zip(items.get("id", ()), items.get("speaker", ()), strict=False))
    lists = (exp.parent / "data" / name / "utt2spk" for name in ("all", "test"))
    found = {k: v for path in lists if path.exists() for k, v in read_list(path).items()}
    return {key: found.get(key) or found.get(SYLLABLE_ID.sub(r"\1", key), "") for key in ids}


def _file(path: Path, encoding: str | None) -> System:
    """A spreadsheet with the columns id, reference and hypothesis, and maybe speaker."""
    if not path.exists():
        raise InputError(f"{path}: does not exist; name a work folder, or a file of predictions")
    columns = _columns(path, encoding)
    ids, folder = columns["id"], path.resolve().parent
    name, seed = system_and_seed(path)
    is_named_by_folder = name != path.stem
    if "speaker" in columns:
        spelling = one_spelling(columns["speaker"])
        speakers = dict(zip(ids, map(spelling.__getitem__, columns["speaker"]), strict=True))
    else:
        exp = folder if (folder / "items.tsv").exists() else folder.parent
        speakers = _listed_speakers(exp, ids) if is_named_by_folder else {}
    run = Predictions(path, ids, columns["reference"], columns["hypothesis"], np.ones(len(ids)))
    origin = _work(folder.parent) if is_named_by_folder else folder
    return System(name if seed is None else f"{name} seed {seed}", origin, {0: run}, speakers)


def _columns(path: Path, encoding: str | None) -> dict[str, list[str]]:
    header, rows = read_cells(path, ["id"], encoding)
    plain = [re.sub(r"[\W_]", "", folded(cell)) for cell in header]
    places = {name: i for name, i in find_columns(header).items() if name in ("id", "speaker")}
    for name, words in SYNONYMS.items():
        if not (word := next((each for each in words.split() if each in plain), None)):
            raise InputError(f"{path}: has no column {name}; write id, reference and hypothesis")
        places[name] = plain.index(word)
    columns = {name: [*unquoted([row[i] for row in rows.values()])] for name, i in places.items()}
    if not any(columns.get("speaker", ())):
        columns.pop("speaker", None)
    if len(rows) < 2:
        raise InputError(f"{path}: has {len(rows)} row(s); write one for each utterance")
    classes = {"-"} if "+" in columns["reference"] else set()
    for name, cells in columns.items():
        if lacking := {cell for cell in set(cells) if is_missing(cell)} - classes:
            line = list(rows)[min(map(cells.index, lacking))]
            raise InputError(f"{path}:{line}: the {name} is missing; fill it in")
    lines: dict[str, int] = {}
    for line, key in zip(rows, columns["id"], strict=True):
        if lines.setdefault(key, line) != line:
            raise InputError(f"{path}:{line}: repeats the id {key} of line {lines[key]}; keep one")
    return columns


def _spelling(runs: Sequence[Predictions]) -> dict[str, str]:
    """Angry and angry are one class, and so are 1 and 1.0, as in a corpus."""
    labels = sorted({each for run in runs for each in {*run.references, *run.hypotheses}})
    classes = with_classes([Utterance("", "", label=label) for label in labels])
    return {label: each.label or label for label, each in zip(labels, classes, strict=True)}


def _respelt(run: Predictions, spelling: Mapping[str, str]) -> Predictions:
    references, hypotheses = ([spelling[x] for x in xs] for xs in (run.references, run.hypotheses))
    classes = [spelling.get(each, each) for each in run.classes]
    return replace(run, references=references, hypotheses=hypotheses, classes=classes)


def _told_apart(systems: Sequence[System]) -> list[str]:
    """Equal names take as much of their folders' paths as it needs, as in run2/ivector."""
    names = [each.name for each in systems]
    for depth in range(1, max(len(each.origin.parts) for each in systems)):
        uses = Counter(names)
        names = [
            "/".join([*each.origin.parts[1:][-depth:], each.name]) if uses[name] > 1 else name
            for name, each in zip(names, systems, strict=True)
        ]
    uses = Counter(names)  # such as a.csv and a.tsv
    return [
        str(each.first.path) if uses[name] > 1 else name
        for name, each in zip(names, systems, strict=True)
    ]
