"""Split DIR into DIR/splitN/1 to N, or DIR/splitNutt/1 to N with --per-utt."""

import shutil
from argparse import Namespace
from pathlib import Path

from dbnivec.cli.options import Parser, positive
from dbnivec.kaldi.rearrange import DataDir, split


def arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_argument("parts", metavar="N", type=positive)
    parser.add_flag("--per-utt", "a speaker may be in several parts")
    parser.add_encoding()


def run(args: Namespace) -> None:
    data = DataDir.read(args.folder, args.encoding)
    parts = split(data.utterances, args.parts, args.per_utt)
    target = args.folder / f"split{args.parts}{'utt' * args.per_utt}"
    if target.exists():
        shutil.rmtree(target)
    for number, part in enumerate(parts, 1):
        data.only(part).write(target / str(number))
    print(f"{target}: {', '.join(str(len(part)) for part in parts)} utterances")
