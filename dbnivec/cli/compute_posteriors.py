"""Frame posteriors from a UBM (diagonal or full) or a DBN, as matrices of frames x components."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dbnivec.cli import streaming
from dbnivec.cli.options import Parser, positive
from dbnivec.errors import InputError
from dbnivec.kaldi.posterior import prune
from dbnivec.kaldi.tables import TableWriter
from dbnivec.pipeline.kaldi_models import read_ubm


def arguments(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="final.dubm, final.ubm or final.dbn")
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
    model, dim = _load(args.model)

    def one(item: tuple[str, np.ndarray]) -> tuple[str, np.ndarray]:
        posteriors = model(item[1]).astype(np.float32, copy=False)
        return item[0], prune(posteriors, args.n, args.min_post)

    with TableWriter(args.output) as writer:
        write = writer.write_sparse if args.sparse else writer.write
        for key, posteriors in streaming.in_order(
            one, streaming.features(args.feats, dim), args.num_threads
        ):
            write(key, posteriors)


def _load(name: str) -> tuple[Callable[[np.ndarray], np.ndarray], int | None]:
    """The function from frames to posteriors, and the feature dimension that it takes."""
    if _is_safetensors(Path(name)):
        from dbnivec.emotion.network import load_network

        return load_network(Path(name)).posteriors, None
    ubm = read_ubm(name)
    return ubm.posteriors, ubm.means.shape[1]


def _is_safetensors(path: Path) -> bool:
    """Such a file starts with the length of a JSON header, in eight bytes."""
    if len(path.name) > 255 or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(9)[4:] == b"\0\0\0\0{"
