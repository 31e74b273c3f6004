"""Copy N utterances of a data dir, evenly spaced by default, or those that a list names."""

from argparse import Namespace
from pathlib import Path

from dbnivec.cli.options import Parser, positive
from dbnivec.errors import InputError
from dbnivec.kaldi.datadir import Utterance
from dbnivec.kaldi.lists import read_lines, refuse
from dbnivec.kaldi.rearrange import DataDir, subset

RULES = {
    "first": "the first N",
    "last": "the last N",
    "shortest": "the shortest N",
    "speakers": "whole speakers, until there are N utterances",
    "per-spk": "up to N of each speaker",
}


def arguments(parser: Parser) -> None:
    parser.add_argument("source", metavar="DIR", type=Path)
    parser.add_argument("number", metavar="N", type=positive, nargs="?", help="unless by a list")
    parser.add_argument("target", metavar="NEW_DIR", type=Path)
    rules = parser.add_mutually_exclusive_group()
    for rule, doc in RULES.items():
        rules.add_argument(f"--{rule}", dest="rule", action="store_const", const=rule, help=doc)
    rules.add_argument("--utt-list", metavar="FILE", help="the utterances in its first column")
    rules.add_argument("--spk-list", metavar="FILE", help="the speakers in its first column")
    parser.add_encoding()


def run(args: Namespace) -> None:
    id_list = args.utt_list or args.spk_list
    if bool(id_list) == bool(args.number):
        raise InputError("give either N, or one of --utt-list and --spk-list")
    data = DataDir.read(args.source, args.encoding)
    if id_list:
        chosen = _listed(data.utterances, id_list, "id" if args.utt_list else "speaker", args)
    else:
        chosen = subset(data.utterances, args.number, args.rule or "even")
    data.only(chosen).write_new(args.target)
    print(f"{args.target}: {len(chosen)} of {len(data.utterances)} utterances")


def _listed(utterances: list[Utterance], name: str, field: str, args: Namespace) -> list[Utterance]:
    wanted = {line.key: line.number for line in read_lines(name, args.encoding)}
    present = {getattr(each, field) for each in utterances}
    refuse(
        [
            f"{name}:{number}: {key} is not in {args.source}; correct or remove the line"
            for key, number in wanted.items()
            if key not in present
        ]
    )
    return [each for each in utterances if getattr(each, field) in wanted]
