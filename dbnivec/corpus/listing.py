"""A corpus as stage 1 takes it, and one that is listed in a Kaldi data dir."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from pathlib import Path

from dbnivec.corpus.copies import find_copies
from dbnivec.corpus.labels import check_classes, with_classes
from dbnivec.corpus.spellings import is_missing, one_spelling
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import LISTS, Utterance
from dbnivec.kaldi.rearrange import DataDir

TESTED_ON = ", tested on "  # in the name of a corpus that was joined with --test-corpus
LIST_OF = {"label": "utt2label", "text": "text"}
UNUSED_LISTS = ("cmvn.scp", "frame_shift", "spk2warp", "utt2num_frames", "utt2warp")


@dataclass(frozen=True)
class Corpus:
    """With `test`, the corpus has its own split and `utterances` are its training set."""

    name: str
    utterances: Sequence[Utterance]
    test: Sequence[Utterance] | None = None
    skipped: Mapping[str, str] = field(default_factory=dict)  # id to reason
    note: str = ""  # said beside the scores, such as that the audio is synthetic
    _: KW_ONLY
    folds: Mapping[str, str] = field(default_factory=dict)  # id to the user's name for its fold
    columns: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # name, id, value
    sources: Mapping[str, str] = field(default_factory=dict)  # a copy's id to its source's
    remarks: Sequence[str] = field(default_factory=list)  # stage 1 prints what was used, or not

    @property
    def everything(self) -> list[Utterance]:
        return [*self.utterances, *(self.test or [])]

    def with_utterances(self, changed: Sequence[Utterance]) -> "Corpus":
        """With these in place of the utterances of the same ids, and without the others."""
        by_id = {each.id: each for each in changed}
        train, test = (
            [by_id[each.id] for each in side if each.id in by_id]
            for side in (self.utterances, self.test or [])
        )
        return replace(self, utterances=train, test=None if self.test is None else test)


def read_corpus_dir(
    folder: Path, column: str | None, encoding: str | None = None, *, given_features: bool = True
) -> Corpus:
    """A Kaldi data dir. `column` is what it must give: `label`, `text` or nothing.

    Without `given_features`, and for tones, its feats.scp and vad.scp are passed over.
    """
    data = DataDir.read(folder, encoding)
    utterances, lists = data.utterances, dict(data.others)
    if column and getattr(utterances[0], column) is None:
        raise InputError(
            f"{folder}: has no {LIST_OF[column]}; add one, with a line `id {column}` for each id"
        )
    unused = {*UNUSED_LISTS, *(name for name in lists if name.startswith("reco2"))}
    unused |= {name for key, name in LIST_OF.items() if column not in (key, None)}
    if not given_features or column == "text" or utterances[0].feats is None:
        unused |= {"feats.scp", "vad.scp"}  # the one counts the frames of the other
        utterances = [replace(each, feats=None, vad=None) for each in utterances]
    present = sorted(name for name in {*LISTS, *lists, *unused} if (folder / name).exists())
    utt2uniq = lists.pop("utt2uniq", {})
    columns = {
        name[len("utt2") :]: {
            each.id: value
            for each in utterances
            if (value := values.get(each.speaker if name.startswith("spk2") else each.id))
        }
        for name, values in lists.items()
        if name not in unused
    }
    folds = columns.pop("fold", {})
    further = [name for name in present if name[len("utt2") :] in columns]
    corpus = Corpus(
        f"{folder.parent.name}/{folder.name}",
        utterances,
        folds=folds,
        columns=columns,
        sources=utt2uniq,
        remarks=usage_remarks(
            folder,
            used=[name for name in present if name not in unused and name not in further],
            further=further,
            unused=[name for name in present if name in unused],
        ),
    )
    return tidied(corpus, column)


def usage_remarks(
    place: Path, used: Sequence[str], further: Sequence[str], unused: Sequence[str] = ()
) -> list[str]:
    """Which of the user's columns or lists serve for what."""
    kinds = {"used": used, "not used, except in the report": further, "not used": unused}
    return [f"{place}: {kind}: {', '.join(names)}" for kind, names in kinds.items() if names]


def tidied(corpus: Corpus, column: str | None) -> Corpus:
    """With one name for each class and speaker, its copies found, and a `column` on every row.

    The readers end with this, and so should a corpus from a recipe's own script.
    """
    _check_ids(corpus)
    everything = with_classes(corpus.everything)
    lacking = [each.id for each in everything if _lacks(each, column)]
    utterances = [each for each in everything if not _lacks(each, column)]
    if lacking and not utterances:
        raise InputError(f"{corpus.name}: no utterance has a {column}; fill them in")
    if column == "label":
        check_classes(utterances, corpus.name)
    corpus = replace(
        corpus.with_utterances(utterances),
        skipped={**corpus.skipped, **dict.fromkeys(lacking, f"no {column}")},
    )
    sources, speakers = find_copies([corpus.utterances, corpus.test or []], corpus.sources)
    spelling = one_spelling(speakers.values())
    remarks = [f"speaker {old} is taken to be {new}" for old, new in spelling.items() if old != new]
    if column and corpus.folds:
        remarks.append(f"{corpus.name}: has its own folds, so --folds is not used")
    elif column and "session" in corpus.columns:
        remarks.append(f"{corpus.name}: its sessions make the folds only with --folds session")
    if lacking:
        remarks.append(f"left out: {len(lacking)} without a {column}, such as {lacking[0]}")
    if sources:
        remarks.append(
            f"{len(sources)} augmented copies, such as {min(sources)}: never scored, and trained "
            "on only where their source is"
        )
    return replace(
        corpus.with_utterances([replace(u, speaker=spelling[speakers[u.id]]) for u in utterances]),
        sources=sources,
        remarks=list(dict.fromkeys([*corpus.remarks, *remarks])),
    )


def _check_ids(corpus: Corpus) -> None:
    seen: dict[str, Utterance] = {}
    for each in corpus.everything:
        if first := seen.get(each.id):
            raise InputError(
                f"{corpus.name}: two utterances have the id {each.id}, {first.origin or first.wav} "
                f"and {each.origin or each.wav}; remove or rename one"
            )
        seen[each.id] = each


def _lacks(utterance: Utterance, column: str | None) -> bool:
    if column == "text":
        return is_missing(utterance.text or "")
    return column == "label" and utterance.label is None


def join_for_testing(corpus: Corpus, test_corpus: Corpus) -> Corpus:
    """To train on all of one and test on all of the other, whatever folds they have themselves."""
    sides = {"train": corpus, "test": test_corpus}
    joined = Corpus(
        f"{corpus.name}{TESTED_ON}{test_corpus.name}",
        corpus.everything,
        test_corpus.everything,
        {**corpus.skipped, **test_corpus.skipped},
        corpus.note or test_corpus.note,
        folds={each.id: name for name, side in sides.items() for each in side.everything},
        columns={
            name: {**corpus.columns.get(name, {}), **test_corpus.columns.get(name, {})}
            for name in {**corpus.columns, **test_corpus.columns}
        },
        sources={**corpus.sources, **test_corpus.sources},
        remarks=[
            *corpus.remarks,
            *test_corpus.remarks,
            *(
                f"{side.name}: --test-corpus takes the place of its own folds or split"
                for side in sides.values()
                if side.folds or side.test
            ),
        ],
    )
    return tidied(joined, None)
