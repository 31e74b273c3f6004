"""Speaker-independent folds."""

from collections.abc import Iterable

from dbnivec.errors import InputError

MOST_SPEAKERS_LEFT_OUT_SINGLY = 10
SPEAKER_FOLDS = 6


def deal_speakers(speakers: Iterable[str]) -> dict[str, str]:
    """The fold in which each speaker is tested: sorted speakers are dealt round-robin."""
    ordered = sorted(set(speakers))
    if len(ordered) < 2:
        raise InputError(
            f"the corpus has {len(ordered)} speaker ({', '.join(ordered)}); speaker-independent "
            "folds need at least 2, so add speakers or give a --test-corpus"
        )
    count = len(ordered) if len(ordered) <= MOST_SPEAKERS_LEFT_OUT_SINGLY else SPEAKER_FOLDS
    return {speaker: f"fold{index % count + 1}" for index, speaker in enumerate(ordered)}


def check_split(train_speakers: Iterable[str], test_speakers: Iterable[str]) -> None:
    shared = sorted(set(train_speakers) & set(test_speakers))
    if shared:
        raise InputError(
            f"{len(shared)} speaker(s) are in both the training and the test set "
            f"({', '.join(shared[:5])}); put each speaker on one side"
        )
