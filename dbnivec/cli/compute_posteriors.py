"""Frame posteriors from a UBM (diagonal or full) or a DBN, as matrices of frames x components."""

from argparse import Namespace
from typing import Any

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, positive
from dbnivec.emotion.network import read_posterior_model
from dbnivec.errors import InputError
from dbnivec.kaldi.posterior import prune
from dbnivec.kaldi.tables import TableWriter
from dbnivec.models.gmm import Gmm
from dbnivec.recognisers import ivector_system


def arguments(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="final.dubm, .ubm or .dbn, or a bundle")
    parser.add_argument("feats", metavar="FEATS_RSPEC", help="such as scp:data/train/feats.scp")
    parser.add_argument("output", metavar="POST_WSPEC", help="such as ark:post.ark")
    parser.add_table_options()
    parser.add_flag("--sparse", "write Kaldi's Posterior type, which its binaries read")
    parser.add_argument("--n", type=positive, help="keep each frame's N largest (default: all)")
    parser.add_argument(
        "--min-post", type=float, default=0.0, metavar="P", help="drop those below P (default 0)"
    )


def run(args: Namespace) -> None:
    if not 0 <= args.min_post < 1:
        raise InputError(f"--min-post must be at least 0 and below 1, not {args.min_post}")
    system = ivector_system(args.model)
    model = system.posterior_model if system else read_posterior_model(args.model)
    dim = model.means.shape[1] if isinstance(model, Gmm) else None

    def one(item: tuple[str, np.ndarray]) -> tuple[str, np.ndarray]:
        if system:
            _check_front_end(system, item[1], f"{args.feats}: {item[0]}")
        posteriors = (system or model).posteriors(item[1]).astype(np.float32, copy=False)
        return item[0], prune(posteriors, args.n, args.min_post)

    with TableWriter(args.output) as writer:
        write = writer.write_sparse if args.sparse else writer.write
        for key, posteriors in streaming.in_order(
            one, streaming.features(args.feats, dim), args.num_threads
        ):
            write(key, posteriors)


def _check_front_end(system: Any, frames: np.ndarray, place: str) -> None:
    """Features with and without their mean are equally wide, and would give nonsense silently."""
    means, own = abs(frames[:, : system.mfcc.num_ceps].mean(0)), system.frontend
    is_centred = means[0] < 1, means.max() < 1
    if is_centred != (own.subtract_mean, own.subtract_mean and own.shape_share == 1):
        options = f"--drop-silence={own.drop_silence} --subtract-mean={own.subtract_mean}"
        options += f" --shape-share={own.shape_share}" * own.subtract_mean
        raise InputError(
            f"{place}: is not from the bundle's front end; give compute-mfcc {options.lower()}, "
            "or use `dbnivec embed`"
        )
