"""Join data dirs. A list that one of them lacks is left out, and an id may stand in only one."""

from argparse import Namespace
from pathlib import Path

from dbnivec.cli.options import Parser
from dbnivec.kaldi.rearrange import DataDir, combine


def arguments(parser: Parser) -> None:
    parser.add_argument("target", metavar="NEW_DIR", type=Path)
    parser.add_argument("sources", metavar="DIR", type=Path, nargs="+")
    parser.add_encoding()


def run(args: Namespace) -> None:
    data, lost = combine({folder: DataDir.read(folder, args.encoding) for folder in args.sources})
    data.write_new(args.target)
    note = f"; left out {', '.join(lost)}, which not every data dir has" if lost else ""
    print(f"{args.target}: {len(data.utterances)} utterances{note}")
