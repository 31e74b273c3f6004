"""MFCCs, as Kaldi's compute-mfcc-feats gives them without dither. Audio is resampled as needed."""

from argparse import Namespace

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, settings
from dbnivec.features.mfcc import MfccSettings, add_deltas, mfcc
from dbnivec.kaldi.tables import TableWriter


def arguments(parser: Parser) -> None:
    streaming.add_audio_arguments(parser, "FEATS_WSPEC", "such as ark,scp:feats.ark,feats.scp")
    parser.add_flag("--deltas", "append first and second derivatives, as add-deltas does")
    parser.add_seed()
    streaming.add_mfcc_options(parser)


def run(args: Namespace) -> None:
    options = settings(args, MfccSettings())

    def features(samples: np.ndarray) -> np.ndarray:
        cepstra = mfcc(samples, options, args.seed)
        return add_deltas(cepstra) if args.deltas else cepstra

    with TableWriter(args.output) as writer:
        for key, frames in streaming.from_audio(args, round(options.sample_frequency), features):
            writer.write(key, frames)
