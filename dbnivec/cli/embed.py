"""A bundle's i-vectors or embeddings: a vector for each utterance, or for tones syllables x dims.

AUDIO is as for `predict`. An utterance without speech is left out. A bad file is reported, the
others are still written, and the exit status is 1.
"""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from urllib.parse import quote

import dbnivec
from dbnivec.audio.disk import Array, DiskArray
from dbnivec.cli.inputs import Fault, add_model_arguments, apply, one_party, read_inputs, transcript
from dbnivec.cli.options import Parser
from dbnivec.cli.streaming import at_least_one, warn
from dbnivec.errors import InputError, NoSpeech
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.tables import TableWriter
from dbnivec.kaldi.waves import Clip


def arguments(parser: Parser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--text", help="tones: what is said, as characters or pinyin")
    parser.add_argument("audio", nargs="+", metavar="AUDIO")
    parser.add_argument("output", metavar="WSPEC", help="such as ark,scp:vectors.ark,vectors.scp")


def run(args: Namespace) -> None:
    model, faults, written = dbnivec.load(args.model), [], dict[str, Utterance]()
    if model.task != "tone" and args.text:
        raise InputError(f"--text is for tones, but {args.model} is not")

    def embed(utterance: Utterance, clip: Clip) -> Array | None:
        try:
            if model.task == "emotion":
                return model.analyse_recording(one_party(utterance, clip)).embedding
            text = args.text or transcript(utterance, args.encoding)
            return model.recognise(one_party(utterance, clip), text).embeddings
        except NoSpeech as reason:
            warn(f"{utterance.id}: skipped, no speech ({reason})")
            return None

    def entries() -> Iterator[tuple[str, Array]]:
        inputs = read_inputs(args.audio, args.encoding)
        for each in apply(embed, inputs, model, args.channel, args.num_threads):
            if isinstance(each, Fault):
                faults.append(each.shown("embed"))
            elif each[1] is not None:
                utterance, key = each[0], _as_key(each[0].id)
                if key not in written:
                    written[key] = utterance
                    yield key, each[1]
                elif written[key] != utterance:
                    clash = f"{utterance.wav}: its id {key} is taken; embed each list by itself"
                    faults.append(Fault(key, clash).shown("embed"))

    with TableWriter(args.output) as writer:
        for key, embedding in at_least_one(entries(), " ".join(args.audio)):
            if isinstance(embedding, DiskArray):
                writer.write_rows(key, embedding)
            else:
                writer.write(key, embedding)
    if faults:
        sys.exit(1)


def _as_key(name: str) -> str:
    """What a Kaldi id cannot hold is written as in a URL: a space is %20."""
    return "".join(c if c.isprintable() and c != " " else quote(os.fsencode(c)) for c in name)
