"""Back the lists up, keep each id's first line, drop utterances that a list lacks, and sort."""

from argparse import Namespace
from pathlib import Path

from dbnivec.cli.options import Parser
from dbnivec.kaldi.rearrange import fix_data_dir


def arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_flag("--drop-unreadable", "also drop utterances whose audio or features are bad")
    parser.add_encoding()


def run(args: Namespace) -> None:
    kept, faults, backup = fix_data_dir(args.folder, args.drop_unreadable, args.encoding)
    for fault in faults:
        print("dropped", fault.rpartition("; ")[0])  # without the cure, which has been applied
    print(f"{args.folder}: kept {kept} utterances; the old lists are in {backup}")
