"""Label recordings with emotions, or their syllables with tones.

AUDIO is a file, a folder, a spreadsheet, a wav.scp or a Kaldi data dir; a `segments` or `text` file
beside a wav.scp is used, and so is x.txt or x.lab beside x.wav. A bad file is reported, the others
are still labelled, and the exit status is 1.
"""

import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import dbnivec
from dbnivec.audio import FULL_SCALE
from dbnivec.cli.answers import FORMATS, show
from dbnivec.cli.inputs import Fault, add_model_arguments, apply, one_party, read_inputs, transcript
from dbnivec.cli.options import Parser
from dbnivec.cli.outputs import Outputs
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.waves import Clip
from dbnivec.storage.bundle import Answer


def arguments(parser: Parser) -> None:
    add_model_arguments(parser)
    add = parser.add_argument
    add("--format", choices=FORMATS, default="table", help="(default table)")
    add("--text", help="tones: what is said, as characters or pinyin, with or without tones")
    add("--textgrid", type=Path, metavar="DIR", help="tones: write a TextGrid for each file here")
    add("--plot", type=Path, metavar="DIR", help="tones: draw each file's pitch contour here")
    add("audio", nargs="+", metavar="AUDIO")


def run(args: Namespace) -> None:
    model = dbnivec.load(args.model)
    if model.task != "tone" and (args.text or args.textgrid or args.plot):
        raise InputError(f"--text, --textgrid and --plot are for tones, but {args.model} is not")
    inputs = read_inputs(args.audio, args.encoding)
    label = partial(_emotions, model)
    if model.task == "tone":
        outputs = Outputs(each for each in inputs if isinstance(each, Utterance))
        label = partial(_tones, model, args, outputs)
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
    model: Any, args: Namespace, outputs: Outputs, utterance: Utterance, clip: Clip
) -> Answer:
    from dbnivec.tone import display

    samples, text = one_party(utterance, clip), args.text or transcript(utterance, args.encoding)
    answer = model.predict(samples[:] / FULL_SCALE, text, sample_rate=model.sample_rate)
    if args.textgrid:
        seconds = len(samples) / model.sample_rate
        write = partial(display.write_textgrid, answer=answer, seconds=seconds)
        outputs.save(utterance, args.textgrid, ".TextGrid", write)
    if args.plot:
        write = partial(display.write_picture, answer=answer, samples=samples[:], model=model)
        outputs.save(utterance, args.plot, ".png", write)
    return answer
