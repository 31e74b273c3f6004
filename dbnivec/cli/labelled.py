"""A bundle's analysis of a labelled set, which `evaluate` scores and `adapt` learns from."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from dbnivec.audio.disk import Array, content_digest
from dbnivec.cli.inputs import BAD_FILE, Fault, apply, one_party, read_labelled
from dbnivec.cli.overlap import overlap_notes
from dbnivec.cli.streaming import warn
from dbnivec.corpus.spellings import folded
from dbnivec.errors import InputError, NoSpeech
from dbnivec.evaluation.items import SyllableItem, syllable_items, utterance_items
from dbnivec.evaluation.predictions import Columns
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.waves import Clip
from dbnivec.models.analysis import Analysis
from dbnivec.storage.bundle import NO_SPEECH, describe, locate
from dbnivec.tone.syllables import syllable_id


@dataclass(frozen=True)
class Analysed:
    name: str
    utterances: Sequence[Utterance]  # those that were not skipped
    waveforms: Sequence[str]  # a digest of each
    sizes: Sequence[int]  # the number of each one's items
    items: Columns  # the utterances, or their syllables
    analysis: Analysis  # a row for each item
    skipped: Sequence[tuple[str, str]]  # id and reason
    notes: Sequence[str]
    skips: Mapping[str, int]  # how many, for each kind of reason
    names_speakers: bool

    @property
    def has_faults(self) -> bool:
        return BAD_FILE in self.skips


class _Result(NamedTuple):
    waveform: str
    analysis: Analysis
    syllables: list[SyllableItem]
    unspoken: list[str]  # the ids of the text's other syllables


def analyse(model: Any, args: Namespace, command: str) -> Analysed:
    """Of a set with its own split, `evaluate` takes the test rows and `adapt` the others."""
    corpus = read_labelled(args.data, "label" if model.task == "emotion" else "text", args.encoding)
    for remark in corpus.remarks:
        if "--folds" not in remark:
            print(remark, file=sys.stderr)
    for key, reason in corpus.skipped.items():
        if reason.startswith(BAD_FILE):
            Fault(key, reason).shown(command)
    spelling = {folded(name): name for name in model.classes}
    testing = command == "evaluate"
    side = corpus.test if testing and corpus.test else corpus.utterances
    skipped = dict.fromkeys((each.id for each in corpus.everything), "other side of the split")
    skipped |= {**corpus.skipped, **dict.fromkeys(corpus.sources, "augmented copy")}
    wanted = [
        replace(each, label=spelling.get(folded(each.label or ""), each.label))
        for each in sorted(side, key=lambda each: (each.wav or "", each.id))
        if each.id not in corpus.sources
    ]

    def work(utterance: Utterance, clip: Clip) -> _Result | NoSpeech:
        try:
            return _analyse_utterance(model, utterance, one_party(utterance, clip), testing)
        except NoSpeech as reason:
            return NoSpeech(str(reason))  # without its traceback, which holds the audio

    kept: dict[Utterance, _Result] = {}
    for each in apply(work, wanted, model, args.channel, args.num_threads):
        if isinstance(each, Fault):
            skipped[each.id] = f"{BAD_FILE}: {each.shown(command).message}"
        elif isinstance(each[1], NoSpeech):
            skipped[each[0].id] = f"{NO_SPEECH}: {each[1]}"
        else:
            kept[each[0]] = each[1]
            del skipped[each[0].id]
            skipped |= dict.fromkeys(each[1].unspoken, "syllable not spoken")
    if not kept:
        raise InputError(f"{args.data}: no utterance is left ({': '.join(min(skipped.items()))})")

    utterances = sorted(kept, key=lambda each: each.id)
    waveforms, analyses, texts, _ = zip(*(kept[each] for each in utterances), strict=True)
    items = utterance_items(utterances, further=corpus.columns)
    about, test_rows = describe(locate(args.model)), side is corpus.test
    notes = list(overlap_notes(about, corpus, args.data, waveforms, test_rows))
    for note in notes:
        warn(note)
    if skips := Counter(reason.partition(":")[0] for reason in skipped.values()):
        notes.append(f"Skipped: {', '.join(f'{n:,} ({kind})' for kind, n in skips.items())}.")
    return Analysed(
        corpus.name,
        utterances,
        waveforms,
        [len(each) or 1 for each in texts],
        syllable_items(items, texts) if model.task == "tone" else items,
        Analysis(*map(np.vstack, zip(*analyses, strict=True))),
        sorted(skipped.items()),
        notes,
        skips,
        all(each.speaker != each.id for each in utterances),  # Kaldi's mark of an unknown one
    )


def _analyse_utterance(model: Any, utterance: Utterance, samples: Array, lean: bool) -> _Result:
    """A `lean` one has embeddings without columns, since scoring needs none."""
    waveform = content_digest(samples)
    if model.task == "emotion":
        vector, probabilities = model.analyse_recording(samples)
        return _Result(waveform, Analysis(np.zeros(0) if lean else vector, probabilities), [], [])
    from dbnivec.tone.alignment import is_spoken
    from dbnivec.tone.frontend import frame_seconds, in_seconds
    from dbnivec.tone.text import require_tones

    found = model.recognise(samples, utterance.text)
    require_tones(found.written)
    times = in_seconds(found.alignment.spans, frame_seconds(model.mfcc))
    items = [
        SyllableItem(syllable_id(utterance.id, at), each.base, each.tone, *times[at])
        for at, each in enumerate(found.written)
    ]
    spoken = is_spoken(found.alignment.spans)
    embeddings = np.zeros((len(items), 0)) if lean else found.embeddings[:]
    analysis = Analysis(embeddings[spoken], found.probabilities[spoken])
    unspoken = [each.id for each in compress(items, ~spoken)]
    return _Result(waveform, analysis, list(compress(items, spoken)), unspoken)


def choose(probabilities: np.ndarray, classes: Sequence[str], among: Sequence[str]) -> np.ndarray:
    """The name of each row's likeliest class of those that are allowed."""
    return np.array(classes)[np.where(np.isin(classes, among), probabilities, -1).argmax(1)]
