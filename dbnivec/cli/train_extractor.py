"""Train the total-variability matrix T, and write it as Kaldi's final.ie.

Kaldi keeps the UBM's means in column 0, so the file has one column more than --ivector-dim.
"""

import sys
from argparse import Namespace

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, settings
from dbnivec.models.ivector.extractor import IvectorSettings, train_extractor
from dbnivec.pipeline.blocks import Spool
from dbnivec.storage.kaldi_models import read_ubm, write_extractor

BLOCK = 512  # utterances


def arguments(parser: Parser) -> None:
    parser.add_argument("ubm", metavar="UBM", help="final.dubm or final.ubm")
    parser.add_argument("feats", metavar="FEATS_RSPEC", help="such as scp:data/train/feats.scp")
    parser.add_argument("posteriors", metavar="POST_RSPEC", help="matrices or Kaldi's Posterior")
    parser.add_argument("output", metavar="EXTRACTOR_OUT", help="such as final.ie")
    parser.add_table_options()
    parser.add_settings(IvectorSettings, dim="ivector_dim")
    parser.add_seed()
    parser.add_flag("--binary", "false writes text", default=True)


def run(args: Namespace) -> None:
    options, ubm = settings(args, IvectorSettings()), read_ubm(args.ubm)
    batches = streaming.statistics(args, ubm.means, BLOCK)
    stats = Spool((batch[1:] for batch in batches), lambda zeroth, first: (zeroth, first))
    extractor, history = train_extractor(ubm, stats, options, args.seed, threads=args.num_threads)
    write_extractor(args.output, extractor, args.binary)
    print(f"log-likelihood gain per frame: {history['log_likelihood'][-1]:.4f}", file=sys.stderr)
