"""Kaldi's commands for an i-vector extractor, and checks of its files against ours."""

from pathlib import Path

import numpy as np

from benchmarks.harness import Agreement, Bench
from dbnivec.kaldi.tables import Table, read_matrices, read_posteriors
from dbnivec.models.ivector.extractor import baum_welch, centralise
from dbnivec.storage.kaldi_models import read_extractor, read_ubm

# As in sid/train_ivector_extractor.sh, less what we do not do: variances and diagnostics.
KALDI_TRAIN = """
gmm-global-to-fgmm {ubm} - |
  ivector-extractor-init --ivector-dim={dim} --use-weights=false - {out}
for iteration in $(seq {iters}); do
  ivector-extractor-acc-stats --update-variances=false --compute-auxf=false --num-threads=1 \\
    {out} ark:{feats} ark,s,cs:{post} stats.acc
  ivector-extractor-est --num-threads=1 --gaussian-min-count=1 {out} stats.acc {out}
done
rm stats.acc
"""
KALDI_EXTRACT = (
    "ivector-extract --compute-objf-change=false {model} ark:{feats} ark,s,cs:{post} ark:{out}"
)
OUR_TRAIN = (
    "dbnivec train-extractor --ivector-dim={dim} --num-iters={iters} "
    "{ubm} ark:{feats} ark:{post} {out}"
)
OUR_EXTRACT = "dbnivec extract-ivectors {model} ark:{feats} ark:{post} ark:{out}"


def warm_up(bench: Bench) -> None:
    """Compile our kernels, which happens once per installation, and read the audio into cache."""
    bench.require_kaldi()
    for wav in (bench.data().parent / "wav").iterdir():
        wav.read_bytes()
    bench.shell("""
        head -n 20 data/wav.scp | dbnivec compute-mfcc scp:- ark:warm.feats
        dbnivec train-ubm ark:warm.feats warm.dubm
        dbnivec compute-posteriors warm.dubm ark:warm.feats ark:warm.post
        dbnivec train-extractor warm.dubm ark:warm.feats ark:warm.post warm.ie
    """)


def largest_difference(ours: Table, theirs: Table) -> Agreement:
    """Between two tables that hold the same keys in the same order."""
    pairs = zip(ours, theirs, strict=True)
    worst = max(abs(a - b).max() if key == other else np.inf for (key, a), (other, b) in pairs)
    return Agreement("largest difference", float(worst), 1e-3)


def fit_shortfall(ubm: Path, feats: Path, post: Path, ours: Path, theirs: Path) -> Agreement:
    """Two random starts give two Ts, so compare how well each m + Tw fits the statistics."""
    gmm = read_ubm(ubm)
    tables = zip(read_matrices(feats), read_posteriors(post, len(gmm.weights)), strict=True)
    stats = [baum_welch(frames, posteriors) for (_, frames), (_, posteriors) in tables]
    zeroth, first = map(np.array, zip(*stats, strict=True))

    weights = 1 / gmm.variances / (zeroth[:, :, None] + 1e-9)
    total = (weights * centralise(zeroth, first, gmm.means) ** 2).sum()

    def unexplained(model: Path) -> float:
        extractor = read_extractor(model)
        shifts = np.tensordot(extractor.extract(zeroth, first), extractor.t, (1, 2))
        errors = centralise(zeroth, first, extractor.means) - zeroth[:, :, None] * shifts
        return float((weights * errors**2).sum() / total)

    shortfall = unexplained(ours) - unexplained(theirs)
    return Agreement("share of variation explained, Kaldi's less ours", shortfall, 0.01)
