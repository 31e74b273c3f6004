"""MFCCs, as Kaldi's compute-mfcc-feats gives them without dither. Audio is resampled as needed.

With --deltas --drop-silence --subtract-mean --shape-share=0.5, they are the emotion recipes'.
"""

from argparse import SUPPRESS, Namespace

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, settings
from dbnivec.features.frontend import FrontendSettings, cepstral_features, frame_features
from dbnivec.features.mfcc import MfccSettings
from dbnivec.kaldi.conf import FIXED
from dbnivec.kaldi.tables import TableWriter

AS_KALDI = FrontendSettings(drop_silence=False, subtract_mean=False, shape_share=1.0)


def arguments(parser: Parser) -> None:
    streaming.add_audio_arguments(parser, "FEATS_WSPEC", "such as ark,scp:feats.ark,feats.scp")
    parser.add_flag("--deltas", "append first and second derivatives, as add-deltas does")
    parser.add_seed()
    parser.add_settings(AS_KALDI)
    parser.add_settings(MfccSettings)
    for name in sorted(FIXED.keys() - {"subtract-mean"}):
        parser.add_setting(name, name, FIXED[name], SUPPRESS)


def run(args: Namespace) -> None:
    mfcc, frontend = settings(args, MfccSettings()), settings(args, AS_KALDI)
    compute = frame_features if args.deltas else cepstral_features

    def features(samples: np.ndarray) -> np.ndarray:
        return compute(samples, mfcc, frontend, args.seed)[0]

    with TableWriter(args.output) as writer:
        for key, frames in streaming.from_audio(args, round(mfcc.sample_frequency), features):
            writer.write(key, frames)
