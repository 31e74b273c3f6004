"""Turn any audio (FLAC, MP3, M4A, stereo, any rate) into a mono 16-bit WAV archive for Kaldi."""

from argparse import Namespace
from functools import partial

from dbnivec.audio import SAMPLE_RATE, encode_wav
from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, positive
from dbnivec.kaldi.tables import TableWriter


def arguments(parser: Parser) -> None:
    streaming.add_audio_arguments(parser, "WAV_WSPEC", "such as ark,scp:wav.ark,wav.scp")
    parser.add_argument(
        "--sample-frequency",
        type=positive,
        default=SAMPLE_RATE,
        metavar="HZ",
        help="resample to this rate (default %(default)s)",
    )


def run(args: Namespace) -> None:
    rate = args.sample_frequency
    with TableWriter(args.output) as writer:
        for key, wav in streaming.from_audio(args, rate, partial(encode_wav, rate=rate)):
            writer.write_bytes(key, [wav])
