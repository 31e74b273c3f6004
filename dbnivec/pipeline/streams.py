"""Frame-level features of a corpus: computed once, in shards, then listed for each fold.

A stream is one kind of features, such as `mfcc`. Shards follow speakers, never --nj, so new
audio changes one shard, and no model of the fold that only tests that speaker.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import xxhash

from dbnivec.errors import InputError, NoSpeech
from dbnivec.files import format_tsv, read_json, write_json, write_text
from dbnivec.jobs.fingerprints import digest
from dbnivec.jobs.task import Task, archive
from dbnivec.kaldi.datadir import Utterance, read_waves, source_files
from dbnivec.kaldi.lists import read_list, refuse, write_list
from dbnivec.kaldi.tables import TableWriter
from dbnivec.pipeline.archives import write_table
from dbnivec.pipeline.experiment import Experiment

RECORDINGS_PER_SHARD = 250


class Extracted(NamedTuple):
    id: str
    seconds: float
    source_digest: str
    matrices: Sequence[np.ndarray]  # one for each stream; none if the utterance is skipped
    skipped: str | None = None


Reader = Callable[[Sequence[Utterance]], Iterable[Extracted]]


@dataclass(frozen=True)
class Frontend:
    """Streams that are computed in one pass over the audio, and the settings that shape them."""

    streams: Sequence[str]
    read: Reader
    settings: Mapping[str, object]
    whole_speakers: bool = False  # `read` must see all of a speaker's utterances at once


def from_audio(
    compute: Callable[[np.ndarray], Sequence[np.ndarray]], rate: int, channel: int | None
) -> Reader:
    """`compute` turns samples into one matrix for each stream, or raises NoSpeech."""

    def read(utterances: Sequence[Utterance]) -> Iterator[Extracted]:
        faults: list[str] = []
        for each, samples in read_waves(utterances, rate, channel, faults):
            facts = each.id, len(samples) / rate, array_digest(samples)
            try:
                yield Extracted(*facts, compute(samples))
            except NoSpeech as reason:
                yield Extracted(*facts, [], str(reason))
        refuse(faults)

    return read


def array_digest(array: np.ndarray) -> str:
    return xxhash.xxh3_64_hexdigest(array.tobytes())


def shard_tasks(exp: Experiment, frontend: Frontend) -> Iterator[Task]:
    for name, utterances in _shards(exp, frontend).items():
        scps = [exp.dir / stream / "shards" / f"{name}.scp" for stream in frontend.streams]
        sources = [
            (u.id, u.wav, u.start, u.end, u.channel, u.feats, u.vad, u.duration) for u in utterances
        ]
        yield Task(
            f"{frontend.streams[0]}/{name}",
            partial(_write_shard, frontend, utterances, scps),
            inputs=[path for each in utterances for path in source_files(each)],
            outputs=[
                *(path for scp in scps for path in archive(scp)),
                scps[0].with_suffix(".json"),
            ],
            settings={
                **frontend.settings,
                "channel": exp.options["channel"],
                "the list of utterances": digest(sources),
            },
        )


def _shards(exp: Experiment, frontend: Frontend) -> dict[str, list[Utterance]]:
    """A recording stays whole, with its first speaker, so that it is decoded once."""
    recordings = defaultdict(list)
    for each in exp.utterances.values():
        recordings[each.speaker if frontend.whole_speakers else each.wav or each.id].append(each)
    shards, counts = defaultdict[str, list[Utterance]](list), Counter[str]()
    for group in recordings.values():
        speaker = group[0].speaker
        shards[f"{digest(speaker)}_{counts[speaker] // RECORDINGS_PER_SHARD}"] += group
        counts[speaker] += 1
    return shards


def _write_shard(frontend: Frontend, utterances: Sequence[Utterance], scps: list[Path]) -> None:
    facts = {}
    with ExitStack() as stack:
        writers = [stack.enter_context(TableWriter(scp.with_suffix(".ark"))) for scp in scps]
        for each in frontend.read(utterances):
            width = each.matrices[0].shape[-1] if each.matrices else None
            facts[each.id] = [round(each.seconds, 4), each.source_digest, width, each.skipped]
            for writer, matrix in zip(writers, each.matrices, strict=not each.skipped):
                writer.write(each.id, matrix)
    write_json(scps[0].with_suffix(".json"), facts)


def table_tasks(exp: Experiment, frontend: Frontend) -> Iterator[Task]:
    """For each stream, exp/<stream>/feats.scp and each fold's train.scp and test.scp."""
    folds = {fold.split: fold for fold in exp.folds_to_train(bool(exp.export))}
    names = list(_shards(exp, frontend))
    for stream in frontend.streams:
        shards = [exp.dir / stream / "shards" / f"{name}.scp" for name in names]
        tables = {
            (split, part): exp.table(stream, fold, part)
            for split, fold in folds.items()
            for part in ("train", "test")
        }
        yield Task(
            f"{stream}/tables",
            partial(_write_tables, exp, shards, exp.dir / stream / "feats.scp", tables),
            inputs=[*shards, exp.dir / "utt2fold"],
            outputs=[exp.dir / stream / "feats.scp", *tables.values()],
            settings={},
            inline=True,
        )


def _write_tables(
    exp: Experiment, shards: list[Path], feats: Path, tables: Mapping[tuple[str, str], Path]
) -> None:
    entries = {key: entry for shard in shards for key, entry in read_list(shard).items()}
    write_list(feats, entries)
    for (split, part), path in tables.items():
        tested = part == "test"
        write_list(path, {k: v for k, v in entries.items() if (exp.utt2fold[k] == split) == tested})


def survey_task(exp: Experiment, frontend: Frontend) -> Iterator[Task]:
    """For a paper's main frontend: completes the data dirs, and lists what deserves a look."""
    folder = exp.dir / frontend.streams[0]
    facts = [folder / "shards" / f"{name}.json" for name in _shards(exp, frontend)]
    lists = [exp.data / name / file for name in exp.sets for file in ("feats.scp", "utt2dur")]
    yield Task(
        f"{folder.name}/survey",
        partial(_survey, exp, facts, folder / "feats.scp"),
        inputs=[*facts, folder / "feats.scp", exp.dir / "utt2fold"],
        outputs=[
            *lists,
            *archive(folder / "empty.scp"),
            *(exp.dir / "skipped" / "audio", exp.dir / "duplicates.tsv"),
        ],
        settings={},
        inline=True,
    )


def _survey(exp: Experiment, shards: list[Path], feats: Path) -> None:
    facts = {key: each for shard in shards for key, each in read_json(shard).items()}
    seconds, waveforms, widths, skipped = (
        {key: each[column] for key, each in sorted(facts.items())} for column in range(4)
    )
    entries = read_list(feats)
    if len(examples := {widths[key]: key for key in entries}) > 1:
        found = ", ".join(f"{key} has {width}" for width, key in examples.items())
        raise InputError(f"the features differ in dimension ({found}); compute them all alike")
    # A skipped utterance gets an empty matrix, so that the data dir's lists still agree.
    empty = feats.with_name("empty.scp")
    write_table(empty, ((key, np.zeros((0, 0), np.float32)) for key in facts if skipped[key]))
    listed = entries | read_list(empty)
    for name, utterances in exp.sets.items():
        ids = [each.id for each in utterances]
        write_list(exp.data / name / "feats.scp", {key: listed[key] for key in ids})
        write_list(exp.data / name / "utt2dur", {key: str(seconds[key]) for key in ids})
    write_list(exp.dir / "skipped" / "audio", {k: why for k, why in skipped.items() if why})
    _report_duplicates(exp, {key: waveforms[key] for key in entries})


def _report_duplicates(exp: Experiment, waveforms: Mapping[str, str]) -> None:
    firsts: dict[str, str] = {}
    pairs = [(firsts.setdefault(waveform, key), key) for key, waveform in waveforms.items()]
    rows = [(a, b, exp.utt2fold[a], exp.utt2fold[b]) for a, b in pairs if a != b]
    path = exp.dir / "duplicates.tsv"
    write_text(path, format_tsv([("id", "same_waveform", "fold", "its_fold"), *rows]))
    if leaks := [row for row in rows if row[2] != row[3]]:
        print(
            f"warning: {len(leaks)} waveform(s) stand on both sides of a split, such as "
            f"{leaks[0][0]} and {leaks[0][1]}; see {path}",
            file=sys.stderr,
        )


def skipped_task(exp: Experiment, *stages: str) -> Iterator[Task]:
    """exp/skipped.tsv, from the lists (id, reason) that `stages` left in exp/skipped/."""
    lists, path = [exp.dir / "skipped" / stage for stage in stages], exp.dir / "skipped.tsv"

    def write() -> None:
        reasons = {key: why for each in reversed(lists) for key, why in read_list(each).items()}
        write_text(path, format_tsv([("id", "reason"), *sorted(reasons.items())]))
        if reasons:
            print(f"  {len(reasons)} skipped; see {path}")

    yield Task("skipped", write, lists, [path], {}, inline=True)
