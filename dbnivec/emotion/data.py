"""Stage 1: the corpus, its classes and its folds."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache

from dbnivec.emotion.systems import Exp
from dbnivec.errors import InputError
from dbnivec.jobs.fingerprints import digest
from dbnivec.jobs.task import Task
from dbnivec.kaldi.datadir import Utterance
from dbnivec.pipeline.corpus import Corpus
from dbnivec.pipeline.experiment import ALWAYS_TRAIN, Fold
from dbnivec.pipeline.prepare import assign_folds, data_task, find_corpus


def prepare_data(exp: Exp) -> Iterator[Task]:
    corpus = _with_wanted_classes(exp, find_corpus(exp, "label"))
    _check_folds(corpus)
    return data_task(exp, corpus)


def _with_wanted_classes(exp: Exp, corpus: Corpus) -> Corpus:
    """Those of the setting `classes`, and with --test-corpus those that both corpora have."""
    known = {str(each.label) for each in corpus.utterances}
    wanted = {name for name in known if name.casefold() in map(str.casefold, exp.settings.classes)}
    if len(wanted) < len(set(exp.settings.classes)):
        raise InputError(
            f"the setting classes is {list(exp.settings.classes)}, but {corpus.name} has "
            f"{', '.join(sorted(known))}; choose among those"
        )
    if exp.options["test_corpus"]:
        wanted = (wanted or known) & {str(each.label) for each in corpus.test or []}
        if len(wanted) < 2:
            raise InputError(f"{corpus.name}: they share {len(wanted)} class(es); name them alike")

    def kept(utterances: Sequence[Utterance]) -> list[Utterance]:
        found = [each for each in utterances if not wanted or each.label in wanted]
        use_given = exp.settings.given_features
        return found if use_given else [replace(each, feats=None, vad=None) for each in found]

    corpus = replace(
        corpus, utterances=kept(corpus.utterances), test=corpus.test and kept(corpus.test)
    )
    if exp.export and all(each.feats for each in [*corpus.utterances, *(corpus.test or [])]):
        raise InputError(
            f"--export: the features of {corpus.name}'s feats.scp cannot be computed for new "
            "audio; set given_features = false"
        )
    return corpus


def _check_folds(corpus: Corpus) -> None:
    folds = assign_folds(corpus)
    for split in sorted(set(folds.values()) - {ALWAYS_TRAIN}):
        counts = Counter(each.label for each in corpus.utterances if folds[each.id] != split)
        if len(counts) < 2:
            raise InputError(
                f"{corpus.name}: {split} would train on one class, {dict(counts)}; "
                "add speakers who have the other classes"
            )


@cache
def classes(exp: Exp) -> list[str]:
    return sorted({str(each.label) for each in exp.utterances.values()})


def class_of(exp: Exp, key: str) -> int:
    return classes(exp).index(str(exp.utterances[key].label))


def supervision(exp: Exp, fold: Fold) -> dict[str, object]:
    """For the settings of a task that reads the labels and speakers of a fold's training part."""
    return {"classes": classes(exp), "the training labels": _labels_digest(exp, fold.split)}


@cache
def _labels_digest(exp: Exp, split: str) -> str:
    training = [each for each in exp.utterances.values() if exp.utt2fold[each.id] != split]
    return digest([(each.id, each.speaker, each.label) for each in training])
