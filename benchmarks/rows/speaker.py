"""T and extraction at speaker-recognition size: 512 components and 400 dimensions.

Kaldi needs about half a minute an iteration on 500 utterances, so that is all this row uses.
Both sides read the same posteriors, pruned as Kaldi's sid/ recipes prune them.
"""

from collections.abc import Iterator

from benchmarks.harness import Bench, Row
from benchmarks.versus_kaldi import (
    KALDI_EXTRACT,
    KALDI_TRAIN,
    OUR_EXTRACT,
    OUR_TRAIN,
    fit_shortfall,
    warm_up,
)

UTTERANCES, ITERS = 500, 2


def run(bench: Bench) -> Iterator[Row]:
    warm_up(bench)
    count = bench.scaled(UTTERANCES)
    bench.shell(f"""
        head -n {count} data/wav.scp | dbnivec compute-mfcc --deltas scp:- ark:sid_feats.ark
        dbnivec train-ubm --num-gauss=512 --num-iters=2 ark:sid_feats.ark sid.dubm
        gmm-global-get-post --n=20 --min-post=0.025 sid.dubm ark:sid_feats.ark ark:sid_post.ark
    """)
    job = {"ubm": "sid.dubm", "feats": "sid_feats.ark", "post": "sid_post.ark"}

    def seconds(train: str, extract: str, model: str) -> float:
        training = bench.shell(train.format(**job, dim=400, iters=ITERS, out=model))
        return training + bench.shell(extract.format(**job, model=model, out="sid_w.ark"))

    kaldi = seconds(KALDI_TRAIN, KALDI_EXTRACT, "sid_kaldi.ie")
    ours = seconds(OUR_TRAIN, OUR_EXTRACT, "sid_our.ie")
    check = fit_shortfall(
        *(bench.work / name for name in [*job.values(), "sid_our.ie", "sid_kaldi.ie"])
    )
    work = f"T and extraction, 512 x 400, {ITERS} iterations on {count} utterances"
    yield Row(work, "Kaldi", kaldi, ours, 8, check)
