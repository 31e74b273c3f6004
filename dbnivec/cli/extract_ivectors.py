"""One i-vector for each utterance.

With an extractor that Kaldi trained these are Kaldi's i-vectors. With one from train-extractor
they lack Kaldi's leading value, which is then zero.
"""

from argparse import Namespace

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser
from dbnivec.kaldi.tables import TableWriter
from dbnivec.recognisers import ivector_system
from dbnivec.storage.kaldi_models import read_extractor
from dbnivec.threads import map_ahead

BLOCK = 512  # utterances


def arguments(parser: Parser) -> None:
    parser.add_argument("extractor", metavar="EXTRACTOR", help="final.ie, or a bundle")
    parser.add_argument("feats", metavar="FEATS_RSPEC", help="such as scp:data/test/feats.scp")
    parser.add_argument("posteriors", metavar="POST_RSPEC", help="matrices or Kaldi's Posterior")
    parser.add_argument("output", metavar="IVECTOR_WSPEC", help="such as ark,t:ivectors.txt")
    parser.add_table_options()


def run(args: Namespace) -> None:
    system = ivector_system(args.extractor)
    extractor = system.extractor if system else read_extractor(args.extractor)

    def extract(batch: tuple[list[str], np.ndarray, np.ndarray]) -> tuple[list[str], np.ndarray]:
        keys, zeroth, first = batch
        return keys, extractor.extract(zeroth, first)

    batches = streaming.statistics(args, extractor.means, BLOCK)
    with TableWriter(args.output) as writer:
        for keys, ivectors in map_ahead(extract, batches, args.num_threads):
            for key, ivector in zip(keys, ivectors, strict=True):
                writer.write(key, ivector)
