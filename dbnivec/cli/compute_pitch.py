"""A voicing score and F0 in Hz, one row for each frame of compute-mfcc with the same config."""

from argparse import Namespace

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, settings
from dbnivec.features.mfcc import MfccSettings
from dbnivec.features.pitch import PitchSettings, pitch
from dbnivec.kaldi.tables import TableWriter


def arguments(parser: Parser) -> None:
    streaming.add_audio_arguments(parser, "FEATS_WSPEC", "such as ark,scp:pitch.ark,pitch.scp")
    parser.add_settings(PitchSettings)
    streaming.add_mfcc_options(parser)


def run(args: Namespace) -> None:
    framing, options = settings(args, MfccSettings()), settings(args, PitchSettings())

    def track(samples: np.ndarray) -> np.ndarray:
        return pitch(samples, framing, options).astype(np.float32, copy=False)

    with TableWriter(args.output) as writer:
        for key, frames in streaming.from_audio(args, round(framing.sample_frequency), track):
            writer.write(key, frames)
