"""What `predict`, `embed`, `evaluate` and `adapt` take as input.

That is files, folders, a wav.scp, a data dir or a spreadsheet, and transcripts beside the audio.
"""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from dbnivec.audio.disk import Array
from dbnivec.audio.folders import SUFFIXES, walk
from dbnivec.cli.options import Parser, positive
from dbnivec.cli.streaming import in_order, warn
from dbnivec.cli.transcripts import read_transcript
from dbnivec.errors import InputError
from dbnivec.features.speech import speech_spans
from dbnivec.kaldi.datadir import Utterance, survey
from dbnivec.kaldi.lists import read_list
from dbnivec.kaldi.waves import Clip, blame, file_entry, read_clips
from dbnivec.threads import cores

if TYPE_CHECKING:
    from dbnivec.corpus.listing import Corpus

T = TypeVar("T")

BAD_FILE = "bad file"
TRANSCRIPTS = (".lab", ".txt", ".LAB", ".TXT")  # the first that is there is taken


class Fault(NamedTuple):
    """In place of an input that cannot be used."""

    id: str
    message: str

    def shown(self, command: str) -> "Fault":
        print(f"dbnivec {command}: error: {self.message}", file=sys.stderr)
        return self


def add_model_arguments(parser: Parser) -> None:
    add = parser.add_argument
    add("--model", required=True, metavar="BUNDLE", help="an exported folder, emotion or tone")
    add("--num-threads", type=positive, default=cores(), metavar="N", help="(default: all cores)")
    parser.add_channel()
    parser.add_encoding()


def read_inputs(names: Iterable[str], encoding: str | None = None) -> list[Utterance | Fault]:
    """The utterances that AUDIO arguments stand for, in order. A file's id is its path."""
    inputs: list[Utterance | Fault] = []
    for name in names:
        try:
            inputs += _listed(name, encoding)
        except InputError as error:
            inputs.append(Fault(name, str(error)))
        except OSError as error:
            inputs.append(Fault(name, f"{name}: {error.strerror}; check the path"))
    return inputs


def read_labelled(path: Path, column: str, encoding: str | None = None) -> "Corpus":
    """A DATA argument: a spreadsheet or a data dir that gives each `label`, or each `text`.

    A text may lie beside the audio instead. If it cannot be read, it is `skipped` as a BAD_FILE.
    """
    from dbnivec.corpus.listing import read_corpus_dir, tidied
    from dbnivec.corpus.spreadsheet import read_spreadsheet

    if path.is_dir():
        corpus = read_corpus_dir(path, None if column == "text" else column, encoding)
    else:
        corpus = read_spreadsheet(path, column, encoding, training=False)
    if column == "label":
        return corpus
    with_texts, skipped = [], dict(corpus.skipped)
    for each in corpus.everything:
        try:
            with_texts.append(replace(each, text=transcript(each, encoding)))
        except (InputError, OSError) as error:
            skipped[each.id] = f"{BAD_FILE}: {error}"
    return tidied(replace(corpus.with_utterances(with_texts), skipped=skipped), column)


def _listed(name: str, encoding: str | None) -> Sequence[Utterance | Fault]:
    path = Path(name)
    if (path / "wav.scp").is_file():
        return _from_scp(path / "wav.scp", encoding)
    if path.is_dir():
        return _from_folder(path)
    if path.suffix.lower() == ".scp":
        return _from_scp(path, encoding)
    if path.suffix.lower() not in SUFFIXES:
        from dbnivec.corpus import spreadsheet

        if path.suffix.lower() in spreadsheet.SUFFIXES:
            faults: list[str] = []
            rows = spreadsheet.read_spreadsheet(path, None, encoding, training=False, faults=faults)
            return [*(Fault(name, each) for each in faults), *rows.everything]
    return [_from_file(name)]


def _from_file(name: str) -> Utterance:
    return Utterance(name, name, wav=file_entry(Path(name)))


def _from_folder(folder: Path) -> list[Utterance]:
    files, skipped = walk(folder)
    beside = {each.with_suffix(suffix) for each in files for suffix in TRANSCRIPTS}
    if kinds := Counter(kind for path, kind in skipped.items() if path not in beside):
        counts = ", ".join(f"{count} {kind}" for kind, count in kinds.most_common())
        warn(f"{folder}: skipped {kinds.total()} ({counts}); name a file to have it read as audio")
    if not files:
        raise InputError(f"{folder}: holds no audio files; check the path")
    return [_from_file(str(each)) for each in files]


def _from_scp(path: Path, encoding: str | None) -> Sequence[Utterance | Fault]:
    """Unless it has segments, the lists beside it may be absent or incomplete."""
    if path.name == "wav.scp" and path.with_name("segments").exists():
        utterances, faults = survey(path.parent, encoding)
        return [*(Fault(str(path.parent), each) for each in faults), *utterances]
    speakers, labels, texts = (
        read_list(each, encoding) if each.is_file() else {}
        for each in map(path.with_name, ("utt2spk", "utt2label", "text"))
    )
    return [
        Utterance(key, speakers.get(key, key), entry, label=labels.get(key), text=texts.get(key))
        for key, entry in read_list(path, encoding).items()
    ]


def transcript(utterance: Utterance, encoding: str | None = None) -> str | None:
    """The text that its list gives, or else that of `x.lab` or `x.txt` beside a whole `x.wav`."""
    is_whole = (utterance.start or 0, utterance.end or -1) == (0, -1)
    audio = Path(utterance.wav or "")
    if utterance.text or not is_whole or not os.path.isfile(audio):  # noqa: PTH113 (never raises)
        return utterance.text
    beside = map(audio.with_suffix, TRANSCRIPTS)
    if (path := next(filter(Path.is_file, beside), None)) is None:
        return None
    return read_transcript(path, encoding) or None


def short_name(utterance: Utterance) -> str:
    """The stem of a file that was given by its path, and otherwise the id."""
    path = Path(utterance.id)
    return path.stem if utterance.wav == file_entry(path) else utterance.id


def apply(
    work: Callable[[Utterance, Clip], T],
    inputs: Iterable[Utterance | Fault],
    model: Any,
    channel: int | None = None,
    threads: int = 1,
) -> Iterator[tuple[Utterance, T] | Fault]:
    """`work` on each one's audio as `model` takes it, in order. A fault in one stops no other."""
    find_speech = partial(speech_spans, detector=model.detector)

    def attempt(utterance: Utterance, clip: Clip | InputError) -> tuple[Utterance, T] | Fault:
        if isinstance(clip, InputError):
            return _fault(utterance, clip)
        try:
            return utterance, work(utterance, clip)
        except (InputError, OSError) as error:
            return _fault(utterance, error)

    def one_recording(group: list[Utterance | Fault]) -> list[tuple[Utterance, T] | Fault]:
        utterances = [each for each in group if isinstance(each, Utterance)]
        faults = [each for each in group if isinstance(each, Fault)]
        clips = read_clips(utterances, model.sample_rate, channel, find_speech)
        return [*faults, *(attempt(*pair) for pair in clips)]

    groups = (list(group) for _, group in groupby(inputs, lambda each: getattr(each, "wav", None)))
    return chain.from_iterable(in_order(one_recording, groups, threads))


def one_party(utterance: Utterance, clip: Clip) -> Array:
    """The sound that a recipe would take, with a warning if that leaves out half of a call."""
    if clip.parties():
        warn(f"{utterance.id}: the louder of a call's parties is taken; choose with --channel")
    return clip.sound


def _fault(utterance: Utterance, error: Exception) -> Fault:
    """It names a file once, though a file's id is its path."""
    is_named = str(error).startswith(f"{Path(utterance.id).absolute()}: ")
    return Fault(utterance.id, str(error) if is_named else blame(utterance, error))
