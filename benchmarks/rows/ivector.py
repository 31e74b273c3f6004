"""From audio to i-vectors at the paper's sizes: our table tools against Kaldi's programs.

Both sides of a row read the same features and UBM. Each writes and reads posteriors in its own
default form, with none pruned: dense matrices for us, the Posterior type for Kaldi.
"""

from collections.abc import Iterator

from benchmarks.harness import Agreement, Bench, Row
from benchmarks.versus_kaldi import (
    KALDI_EXTRACT,
    KALDI_TRAIN,
    OUR_EXTRACT,
    OUR_TRAIN,
    fit_shortfall,
    largest_difference,
    warm_up,
)
from dbnivec.kaldi.tables import read_matrices, read_posteriors, read_vectors
from dbnivec.storage.kaldi_models import read_ubm


def run(bench: Bench) -> Iterator[Row]:
    warm_up(bench)
    rows = []
    for step in (features, ubm, posteriors, total_variability, extraction):
        rows.append(step(bench))
        yield rows[-1]
    failed = Agreement("failed checks", sum(not row.agreement.holds for row in rows), 0)
    kaldi, ours = sum(row.peer_seconds for row in rows), sum(row.our_seconds for row in rows)
    yield Row("audio to i-vectors (the five rows above)", "Kaldi", kaldi, ours, 16, failed)


def features(bench: Bench) -> Row:
    kaldi = bench.shell(
        "compute-mfcc-feats --dither=0 scp:data/wav.scp ark:- | add-deltas ark:- ark:feats.ark"
    )
    ours = bench.shell("dbnivec compute-mfcc --deltas scp:data/wav.scp ark:our_feats.ark")
    check = largest_difference(
        read_matrices(bench.work / "our_feats.ark"), read_matrices(bench.work / "feats.ark")
    )
    return Row("MFCCs and deltas", "Kaldi", kaldi, ours, 3, check)


def ubm(bench: Bench) -> Row:
    utterances = [frames for _, frames in read_matrices(bench.work / "feats.ark")]
    count = sum(map(len, utterances))
    sizes = "--num-gauss=16 --num-iters=20 --num-threads=1"
    kaldi = bench.shell(
        f"gmm-global-init-from-feats {sizes} --num-frames={count} ark:feats.ark kaldi.dubm"
    )
    ours = bench.shell(f"dbnivec train-ubm {sizes} ark:feats.ark our.dubm")

    def score(name: str) -> float:
        gmm = read_ubm(bench.work / name)
        return sum(float(gmm.log_likelihoods(frames).sum()) for frames in utterances) / count

    shortfall = score("kaldi.dubm") - score("our.dubm")
    check = Agreement("log-likelihood per frame, Kaldi's less ours", shortfall, 0.1)
    return Row("UBM, 16 components, 20 iterations on all frames", "Kaldi", kaldi, ours, 20, check)


def posteriors(bench: Bench) -> Row:
    kaldi = bench.shell("gmm-global-get-post --n=16 kaldi.dubm ark:feats.ark ark:kaldi_post.ark")
    ours = bench.shell("dbnivec compute-posteriors kaldi.dubm ark:feats.ark ark:our_post.ark")
    tables = (read_posteriors(bench.work / f"{side}_post.ark", 16) for side in ("our", "kaldi"))
    return Row("UBM posteriors", "Kaldi", kaldi, ours, 2, largest_difference(*tables))


def total_variability(bench: Bench) -> Row:
    job = {"ubm": "kaldi.dubm", "feats": "feats.ark", "dim": 100, "iters": 10}
    kaldi = bench.shell(KALDI_TRAIN.format(**job, post="kaldi_post.ark", out="kaldi.ie"))
    ours = bench.shell(OUR_TRAIN.format(**job, post="our_post.ark", out="our.ie"))
    files = "kaldi.dubm", "feats.ark", "our_post.ark", "our.ie", "kaldi.ie"
    check = fit_shortfall(*(bench.work / name for name in files))
    return Row("T, 100 dimensions, 10 iterations", "Kaldi", kaldi, ours, 7, check)


def extraction(bench: Bench) -> Row:
    job = {"model": "kaldi.ie", "feats": "feats.ark"}
    kaldi = bench.shell(KALDI_EXTRACT.format(**job, post="kaldi_post.ark", out="kaldi_w.ark"))
    ours = bench.shell(OUR_EXTRACT.format(**job, post="our_post.ark", out="our_w.ark"))
    tables = (read_vectors(bench.work / f"{side}_w.ark") for side in ("our", "kaldi"))
    return Row("i-vector extraction", "Kaldi", kaldi, ours, 2, largest_difference(*tables))
