"""Signs that a bundle was trained on the set on which it is scored."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from dbnivec.corpus.folds import EVERYTHING
from dbnivec.corpus.listing import TESTED_ON, Corpus
from dbnivec.corpus.spellings import folded
from dbnivec.files import read_json


def overlap_notes(
    about: dict[str, Any], corpus: Corpus, data: Path, waveforms: Sequence[str], test_rows: bool
) -> Iterator[str]:
    """`about` is model.json. It has digests of the clips of `adapt`, but only a corpus's name."""
    adapted_to = set(str(about.get("adapted_to", "")).split())
    if count := sum(each in adapted_to for each in waveforms):
        yield f"The model was adapted to {count} of these clips, so the scores flatter it."

    place, fold = data.resolve(), about.get("fold", EVERYTHING)
    if (test_rows or place.name == "test") and fold in ("test", place.parent.name):
        return  # what that fold held out
    match about.get("corpus"):
        case {"name": str(name)} if _parts(name, fold) & _names(corpus, place):
            yield (
                f"Going by its name, this may be the model's training corpus, {name}. "
                "If so, the scores flatter it."
            )


def _parts(name: str, fold: str) -> set[str]:
    """The name, and those of the corpora in one such as cremad+emodb/train."""
    trained_on = name if fold == EVERYTHING else name.partition(TESTED_ON)[0]
    return _plain([name, *re.split(rf"\+|{TESTED_ON}|/(?:all|train|test)\b", trained_on)])


def _names(corpus: Corpus, place: Path) -> set[str]:
    """Its own, its audio's folders', and the one that it has in the work folder where it lies."""
    folders = {name for each in corpus.everything for name in Path(each.wav or "").parts[:-1]}
    runs = [each.parent / "exp/corpus.json" for each in place.parents if each.name == "data"]
    return _plain([corpus.name, *folders, *(read_json(x)["name"] for x in runs if x.is_file())])


def _plain(names: Iterable[str]) -> set[str]:
    return {re.sub(r"[\W_]", "", folded(name)) for name in names} - {"", "data"}
