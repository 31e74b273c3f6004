"""Check the lists of a data dir, decode its audio and read its features. Reports every fault.

It also lists the recordings that are stereo, have a silent channel or are upsampled.
"""

from argparse import SUPPRESS, Namespace
from pathlib import Path

from dbnivec.cli.options import Parser
from dbnivec.kaldi.validate import validate_data_dir


def arguments(parser: Parser) -> None:
    parser.add_argument("folder", metavar="DIR", type=Path)
    parser.add_flag("--no-wav", "do not decode the audio")
    parser.add_flag("--no-feats", "do not read the features")
    # In Kaldi these lift demands that are never made here.
    parser.add_argument("--no-text", "--no-spk-sort", action="store_true", help=SUPPRESS)
    parser.add_channel()
    parser.add_encoding()


def run(args: Namespace) -> None:
    utterances = validate_data_dir(
        args.folder,
        audio=not args.no_wav,
        features=not args.no_feats,
        channel=args.channel,
        encoding=args.encoding,
        remark=print,
    )
    speakers = {each.speaker for each in utterances}
    seconds = sum(each.duration or 0 for each in utterances)
    length = f", {seconds:,.1f} s" if seconds else ""
    print(f"{args.folder}: valid; {len(utterances)} utterances, {len(speakers)} speakers{length}")
