"""Speaker-independent folds: which fold holds out each utterance, and what each one trains on."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from dbnivec.corpus.listing import Corpus
from dbnivec.corpus.spellings import SPLITS, folded, one_spelling
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance

ALWAYS_TRAIN = "train"  # in utt2fold, an utterance that no fold holds out
EVERYTHING = "all"  # the fold behind an exported model: it trains on all and tests nothing
MOST_SPEAKERS_LEFT_OUT_SINGLY = 10
SPEAKER_FOLDS = 6
LONGEST_NAME = 60


def assign_folds(corpus: Corpus, scheme: str | None = None) -> dict[str, str]:
    """utt2fold. The user's own folds come first, then `scheme`, then the corpus's own split.

    `scheme` is `speaker`, `session` or a number. An augmented copy stands in the fold that holds
    out its speaker, which neither trains nor tests on it: `fold_parts` says what is tested.
    """
    if scheme not in (None, "speaker", "session") and not re.fullmatch(r"\d{1,9}", str(scheme)):
        raise InputError(f"--folds {scheme}: write speaker, session or a number")
    originals = [each for each in corpus.everything if each.id not in corpus.sources]
    if corpus.folds:
        folds = _named_folds(corpus.name, originals, corpus.folds, "fold")
        if corpus.test is not None and folds != _own_split(corpus):
            raise InputError(f"{corpus.name}: has both a split and folds; remove one of them")
    elif scheme == "session":
        folds = _named_folds(corpus.name, originals, corpus.columns.get("session", {}), "session")
    elif scheme or corpus.test is None:
        dealt = deal_speakers((each.speaker for each in originals), scheme)
        folds = {each.id: dealt[each.speaker] for each in originals}
    else:
        folds = _own_split(corpus)
    of_speaker = _speaker_folds(corpus.name, originals, folds)
    return {each.id: of_speaker.get(each.speaker, ALWAYS_TRAIN) for each in corpus.everything}


def fold_parts(
    utterances: Iterable[Utterance],
    utt2fold: Mapping[str, str],
    sources: Mapping[str, str],
    place: object = "utt2fold",
) -> dict[tuple[str, str], list[Utterance]]:
    """The `train` and `test` part of each fold, and the `train` part of EVERYTHING.

    `utt2fold` may have been edited, so it is checked; refusals name it as `place`.
    """
    given = {each.id: each for each in utterances}
    everything = [
        replace(each, speaker=given.get(sources[key], each).speaker) if key in sources else each
        for key, each in sorted(given.items())
    ]
    originals = [each for each in everything if each.id not in sources]
    of_speaker = _speaker_folds(place, originals, utt2fold)
    parts = {}
    for fold in sorted(set(of_speaker.values()) - {ALWAYS_TRAIN}, key=lambda s: (len(s), s)):
        if not re.fullmatch(rf"(?!{EVERYTHING}$|.*_seed\d+$)\w[\w.-]{{,{LONGEST_NAME}}}", fold):
            raise InputError(f"{place}: {fold!r} cannot name a fold's folder; write it like fold1")
        parts[fold, "train"] = [each for each in everything if of_speaker.get(each.speaker) != fold]
        parts[fold, "test"] = [each for each in originals if of_speaker[each.speaker] == fold]
    return parts | {(EVERYTHING, "train"): everything}


def deal_speakers(speakers: Iterable[str], scheme: str | None = None) -> dict[str, str]:
    """The fold in which each speaker is tested: sorted speakers are dealt round-robin."""
    ordered = sorted(set(speakers))
    if len(ordered) < 2:
        raise InputError(
            f"the corpus has {len(ordered)} speaker ({', '.join(ordered)}); speaker-independent "
            "folds need at least 2, so add speakers or give a --test-corpus"
        )
    if scheme is None:
        count = len(ordered) if len(ordered) <= MOST_SPEAKERS_LEFT_OUT_SINGLY else SPEAKER_FOLDS
    else:
        count = len(ordered) if scheme == "speaker" else int(scheme)
    if not 2 <= count <= len(ordered):
        raise InputError(
            f"--folds {scheme}: the corpus has {len(ordered)} speakers; "
            f"ask for 2 to {len(ordered)} folds"
        )
    return {speaker: f"fold{index % count + 1}" for index, speaker in enumerate(ordered)}


def _own_split(corpus: Corpus) -> dict[str, str]:
    train = {each.id: ALWAYS_TRAIN for each in corpus.utterances if each.id not in corpus.sources}
    test = {each.id: "test" for each in corpus.test or [] if each.id not in corpus.sources}
    if not train or not test:
        raise InputError(
            f"{corpus.name}: {len(train)} training and {len(test)} test utterances, not counting "
            "augmented copies; a split needs both"
        )
    if twice := sorted(train.keys() & test.keys()):
        raise InputError(f"{twice[0]} is both a training and a test id; make the ids unique")
    return train | test


def _named_folds(
    place: str, utterances: Sequence[Utterance], names: Mapping[str, str], kind: str
) -> dict[str, str]:
    """Each id's fold, from the user's name for its fold or session."""
    if absent := [each.id for each in utterances if each.id not in names]:
        raise InputError(
            f"{place}: {absent[0]} has no {kind}; give every utterance one, in a column "
            f"`{kind}` or a data dir's utt2{kind}"
        )
    written = [names[each.id] for each in utterances]
    if all(folded(name) in SPLITS for name in set(written)):
        return {each.id: SPLITS[folded(names[each.id])] for each in utterances}
    # As in scikit-learn's PredefinedSplit, no fold holds out -1.
    trained = {name for name in written if re.fullmatch(r"train(ing)?|-1(\.0+)?", folded(name))}
    spelling = one_spelling(name for name in written if name not in trained)
    owners: dict[str, str] = {}
    for name in spelling.values():
        if (owner := owners.setdefault(_folder_name(name).casefold(), name)) != name:
            raise InputError(f"{place}: the {kind}s {owner} and {name} are too alike; rename one")
    folders = {name: _folder_name(usual) for name, usual in spelling.items()}
    return {each.id: folders.get(names[each.id], ALWAYS_TRAIN) for each in utterances}


def _folder_name(name: str) -> str:
    """`1`, `01`, `1.0` and `Fold 1` are fold1."""
    name = re.sub(r"^(?i:fold)[\W_]*", "", name)
    name = re.sub(r"^0*(\d+)([.,]0+)?$", r"\1", name)
    return ("fold" + re.sub(r"[\W_]+", "-", name))[:LONGEST_NAME]


def _speaker_folds(
    place: object, utterances: Iterable[Utterance], utt2fold: Mapping[str, str]
) -> dict[str, str]:
    """The one fold of each speaker."""
    first: dict[str, str] = {}
    for each in utterances:
        if not utt2fold.get(each.id):
            raise InputError(f"{place}: {each.id} has no fold; give it its speaker's")
        other = first.setdefault(each.speaker, each.id)
        if utt2fold[other] != utt2fold[each.id]:
            raise InputError(
                f"{place}: speaker {each.speaker} is in both {utt2fold[other]} ({other}) and "
                f"{utt2fold[each.id]} ({each.id}); keep each speaker in one, or if these are two "
                "people, name them apart"
            )
    folds = {speaker: utt2fold[key] for speaker, key in first.items()}
    if len(names := set(folds.values())) < 2:
        raise InputError(
            f"{place}: every speaker is in {''.join(names) or 'no fold'}; put some in another "
            "fold, so that there are speakers to train on and to test"
        )
    return folds
