"""Train a diagonal UBM by EM over all frames, and write it in Kaldi's format."""

import sys
from argparse import Namespace

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, settings
from dbnivec.models.gmm import GmmSettings, train_gmm
from dbnivec.pipeline.blocks import Spool
from dbnivec.storage.kaldi_models import write_ubm

BLOCK = 256  # utterances


def arguments(parser: Parser) -> None:
    parser.add_argument("feats", metavar="FEATS_RSPEC", help="such as scp:data/train/feats.scp")
    parser.add_argument("output", metavar="UBM_OUT", help="such as final.dubm")
    parser.add_table_options()
    parser.add_settings(GmmSettings)
    parser.add_seed()
    parser.add_flag("--binary", "false writes text", default=True)


def run(args: Namespace) -> None:
    options = settings(args, GmmSettings())
    utterances = (frames for _, frames in streaming.features(args.feats))
    batches = streaming.batched(utterances, BLOCK)
    blocks = Spool(([np.concatenate(batch)] for batch in batches), np.asarray)
    gmm, history = train_gmm(blocks, options, args.seed, args.num_threads)
    write_ubm(args.output, gmm, args.binary)
    print(f"log-likelihood per frame: {history['log_likelihood'][-1]:.4f}", file=sys.stderr)
