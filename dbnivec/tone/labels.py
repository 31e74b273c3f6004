"""Stage 3: each utterance's syllables with their tones, and any boundaries that came with it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from pathlib import Path

import numpy as np

from dbnivec.errors import InputError
from dbnivec.jobs.fingerprints import digest
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.kaldi.tables import MatrixTable
from dbnivec.pipeline import streams
from dbnivec.pipeline.archives import write_table
from dbnivec.pipeline.experiment import Fold
from dbnivec.tone import annotations
from dbnivec.tone.aligner import check_room
from dbnivec.tone.features import MFCC, frame_seconds
from dbnivec.tone.systems import Exp
from dbnivec.tone.text import syllables
from dbnivec.tone.text.pinyin import Syllable, read_pinyin

LEAST_TRAINING_SYLLABLES = 50

Transcripts = Mapping[str, Sequence[Syllable]]


def labels_path(exp: Exp, fold: Fold, part: str) -> Path:
    """Lines such as `utt1 ni2 hao3`, for the utterances that nothing so far has ruled out."""
    return exp.dir / "labels" / fold.split / f"{part}.txt"


def stretches_path(exp: Exp) -> Path:
    """What --alignments says, as rows of first frame, frame after last and syllable count."""
    return exp.dir / "labels" / "stretches.scp"


@cache
def transcripts(exp: Exp, fold: Fold, part: str) -> Transcripts:
    lines = read_list(labels_path(exp, fold, part))
    return {key: [_syllable(word) for word in line.split()] for key, line in lines.items()}


@cache
def _syllable(word: str) -> Syllable:
    return read_pinyin(word)[0]


def tones(exp: Exp, fold: Fold, part: str, keys: Sequence[str]) -> np.ndarray:
    """The tones of these utterances' syllables, end to end."""
    return np.array([each.tone for key in keys for each in transcripts(exp, fold, part)[key]], int)


def speakers_digest(exp: Exp, fold: Fold) -> dict[str, str]:
    """For the settings of a task that looks at who the fold's training speakers are."""
    training = [each for each in exp.utterances.values() if exp.utt2fold[each.id] != fold.split]
    return {"the training speakers": digest([(each.id, each.speaker) for each in training])}


def label_tones(exp: Exp) -> Iterator[Task]:
    parts = {
        labels_path(exp, *each): each for each in exp.parts(exp.folds_to_train(bool(exp.export)))
    }
    given = exp.path_option("alignments")
    yield Task(
        "labels",
        partial(_label, exp, parts),
        inputs=[
            *(exp.data / name / "text" for name in exp.sets),
            *(exp.dir / MFCC / "feats.scp", exp.dir / "utt2fold"),
            *(annotations.files(given) if given else []),
        ],
        outputs=[*parts, *archive(stretches_path(exp)), exp.dir / "skipped" / "text"],
        settings={
            "tones": exp.settings.tones,
            **{name: exp.options[name] for name in ("alignments", "tier", "encoding")},
        },
        inline=True,
    )


def list_skipped(exp: Exp) -> Iterator[Task]:
    return streams.skipped_task(exp, "corpus", "audio", "text")


def _label(exp: Exp, parts: Mapping[Path, tuple[Fold, str]]) -> None:
    mfccs = MatrixTable(exp.dir / MFCC / "feats.scp")
    lengths = {key: len(frames) for key, frames in mfccs.items()}
    found, skipped = {}, {}
    for key, length in lengths.items():
        try:
            found[key] = _read(str(exp.utterances[key].text), exp.settings.tones, length)
        except InputError as reason:
            skipped[key] = str(reason)
    stretches = _given_stretches(exp, found, lengths, skipped)
    write_table(stretches_path(exp), stretches.items())
    write_list(exp.dir / "skipped" / "text", skipped)
    for path, (fold, part) in parts.items():
        own = {
            key: text
            for key, text in found.items()
            if key not in skipped and (exp.utt2fold[key] == fold.split) == (part == "test")
        }
        if part == "train":
            _check_training(fold, own, skipped)
        write_list(path, {key: " ".join(map(str, text)) for key, text in own.items()})


def _read(text: str, tones: str, num_frames: int) -> list[Syllable]:
    found = syllables(text, spoken=tones == "spoken")
    if found[0].tone is None:
        raise InputError("the pinyin has no tones; write as in ni3 hao3, or in characters")
    check_room(len(found), num_frames)
    return found


def _given_stretches(
    exp: Exp, found: Transcripts, lengths: Mapping[str, int], skipped: dict[str, str]
) -> dict[str, np.ndarray]:
    """An utterance whose intervals do not match its transcript is added to `skipped`."""
    if not (path := exp.path_option("alignments")):
        return {}
    given = annotations.read(path, exp.options["tier"], exp.options["encoding"])
    shift, stretches = frame_seconds(exp.settings.mfcc), {}
    for key, text in found.items():
        try:
            intervals = annotations.intervals_of(exp.utterances[key], given)
            stretches[key] = annotations.stretches(intervals, len(text), shift, lengths[key])
        except InputError as reason:
            skipped[key] = f"--alignments: {reason}"
    if found and not stretches:
        key, tier = next(iter(found)), annotations.wanted(exp.options["tier"])
        raise InputError(
            f"{path}: gives no syllable of the corpus ({key}: {skipped[key]}); it should name each "
            f"utterance by id or file stem, and in TextGrids have the tier {tier}"
        )
    covered, total = sum(len(found[key]) for key in stretches), sum(map(len, found.values()))
    print(f"  --alignments covers {covered:,} of {total:,} syllables")
    return stretches


def _check_training(fold: Fold, own: Transcripts, skipped: Mapping[str, str]) -> None:
    counts = Counter(each.tone for text in own.values() for each in text)
    if counts.total() < LEAST_TRAINING_SYLLABLES or len(counts) < 2 or len(own) < 4:
        why = "".join(f" ({key}: {skipped[key]})" for key in list(skipped)[:1])
        raise InputError(
            f"{fold.split} would train on {counts.total()} syllables of {len(counts)} tone(s) in "
            f"{len(own)} utterance(s), with {len(skipped)} skipped{why}; it needs at least "
            f"{LEAST_TRAINING_SYLLABLES} of 2 tones in 4"
        )
