"""Label recordings with emotions, or their syllables with tones.

AUDIO is a file, a folder, a spreadsheet, a wav.scp or a Kaldi data dir; a `segments` or `text` file
beside a wav.scp is used, and so is x.txt or x.lab beside x.wav. Without a text, the syllables are
found and not named. A bad file, or a text that is another recording's, is reported; the others are
still labelled, and the exit status is 1.
"""

import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import dbnivec
from dbnivec.cli.answers import FORMATS, show
from dbnivec.cli.inputs import (
    Fault,
    add_model_arguments,
    apply,
    one_party,
    read_inputs,
    short_name,
    transcript,
)
from dbnivec.cli.options import Parser
from dbnivec.cli.outputs import Outputs
from dbnivec.errors import InputError, NoSpeech
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.waves import Clip
from dbnivec.storage.bundle import Answer

if TYPE_CHECKING:
    from dbnivec.tone.annotations import Interval

Boundaries = Callable[[Utterance], "list[Interval] | None"]


def arguments(parser: Parser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("--format", choices=FORMATS, default="table", help="(default table)")
    add("--text", help="tones: what is said, as characters or pinyin, with or without tones")
    add("--exact-text", action="store_true", help="tones: all of it is said, and nothing else")
    add("--textgrid", type=Path, metavar="DIR", help="tones: write a TextGrid for each file here")
    add("--plot", type=Path, metavar="DIR", help="tones: draw each file's pitch contour here")
    doc = "tones: boundaries of your own, in a TextGrid, a folder of them or a CTM file"
    add("--alignments", type=Path, metavar="PATH", help=doc)
    add("--tier", metavar="NAME", help="of those TextGrids (default: syllables, else words)")
    add("audio", nargs="+", metavar="AUDIO")


def run(args: Namespace) -> None:
    model = dbnivec.load(args.model)
    if model.task != "tone" and (args.text or args.textgrid or args.plot or args.alignments):
        raise InputError(
            f"--text, --textgrid, --plot and --alignments are for tones, but {args.model} is not"
        )
    if args.tier and not args.alignments:
        raise InputError("--tier names a tier of --alignments; give both")
    inputs = read_inputs(args.audio, args.encoding)
    label = partial(_emotions, model)
    if model.task == "tone":
        utterances = [each for each in inputs if isinstance(each, Utterance)]
        outputs = Outputs(utterances)
        label = partial(_tones, model, args, outputs, _boundaries(args, utterances, outputs))
    answers = (
        {"file": each.id, "error": each.message}
        if isinstance(each, Fault)
        else {"file": each[0].id} | each[1]
        for each in apply(label, inputs, model, args.channel, args.num_threads)
    )
    if show(answers, args.format, model):
        sys.exit(1)


def _emotions(model: Any, _: Utterance, clip: Clip) -> Answer:
    return model.answer(clip)


def _tones(
    model: Any,
    args: Namespace,
    outputs: Outputs,
    boundaries: Boundaries,
    utterance: Utterance,
    clip: Clip,
) -> Answer:
    from dbnivec.tone import annotations, display
    from dbnivec.tone.frontend import frame_seconds

    samples, text = one_party(utterance, clip), args.text or transcript(utterance, args.encoding)
    try:
        found = model.recognise(samples, text, boundaries(utterance), args.exact_text)
    except NoSpeech:
        found = None
    answer, shift = model.answer(found), frame_seconds(model.mfcc)
    if args.textgrid:
        tiers, seconds = display.tiers(answer, found, shift), len(samples) / model.sample_rate
        write = partial(annotations.write_textgrid, tiers=tiers, seconds=seconds)
        outputs.save(utterance, args.textgrid, ".TextGrid", write)
    if args.plot and found:
        pages = display.pages(answer)
        for number, page in enumerate(pages, 1):
            write = partial(display.write_picture, page=page, pitch=found.pitch, shift=shift)
            suffix = f".page{number:03d}.png" if pages[1:] else ".png"
            outputs.save(utterance, args.plot, suffix, write)
    return answer


def _boundaries(args: Namespace, utterances: Sequence[Utterance], outputs: Outputs) -> Boundaries:
    from dbnivec.tone import annotations

    if not args.alignments:
        return lambda _: None
    if not args.alignments.exists():
        raise InputError(f"{args.alignments}: does not exist; check the path")
    given = annotations.read(args.alignments, args.tier, args.encoding)
    is_pair = len(utterances) == 1 and args.alignments.suffix.lower() == ".textgrid"

    def find(utterance: Utterance) -> list["Interval"]:
        written_as = outputs.stem(utterance)  # x.2, for the second x.wav
        if written_as != short_name(utterance) and written_as in given:
            return given[written_as]
        try:
            return annotations.intervals_of(utterance, given)
        except InputError as error:
            if is_pair and given:  # whatever their names
                return next(iter(given.values()))
            raise InputError(f"{args.alignments}: {error}; name it after the audio") from None

    return find
