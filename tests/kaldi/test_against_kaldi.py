"""Our commands and Kaldi's binaries on the same real speech, with each other's models."""

from pathlib import Path

import numpy as np
import pytest

from dbnivec.audio import find_audio
from dbnivec.kaldi.tables import read_matrices, read_posteriors, read_vectors
from dbnivec.models.gmm import Gmm
from dbnivec.storage import kaldi_models
from tests.kaldi.tools import dbnivec, largest_difference, shell

TOLERANCE = 1e-3
CONFS = {
    "default": "",
    "8 kHz": "--sample-frequency=8000\n--low-freq=20 # telephone\n--high-freq=3700\n--num-ceps=20",
    "hires": "--use-energy=false\n--num-mel-bins=40\n--num-ceps=40\n--high-freq=-400",
    "no snipping": "--snip-edges=false",
}


@pytest.fixture(scope="module")
def prepared(kaldi, corpora, tmp_path_factory):
    """Features of 60 EmoDB utterances, and models that Kaldi trained on them."""
    folder = tmp_path_factory.mktemp("speech")
    paths = find_audio(corpora / "emodb")[::9]
    (folder / "wav.scp").write_text("".join(f"{path.stem} {path}\n" for path in paths))
    script = """
        dbnivec copy-wav scp:wav.scp ark:- | compute-mfcc-feats --dither=0 ark:- ark:- |
          add-deltas ark:- ark:feats
        gmm-global-init-from-feats --num-gauss=8 --num-iters=6 ark:feats kaldi.dubm
        gmm-global-to-fgmm kaldi.dubm kaldi.ubm
        gmm-global-get-post --n=8 kaldi.dubm ark:feats ark:post
        for weights in false true; do
          ivector-extractor-init --ivector-dim=10 --use-weights=$weights kaldi.ubm $weights.ie
          for iteration in 1 2; do
            ivector-extractor-acc-stats $weights.ie ark:feats ark:post acc
            ivector-extractor-est $weights.ie acc $weights.ie
          done
        done
    """
    shell(script, cwd=folder)
    return folder


@pytest.fixture
def speech(prepared):
    for path in prepared.iterdir():
        Path(path.name).symlink_to(path)


def check(what, ours, theirs):
    difference = largest_difference(ours, theirs)
    print(f"{what}: largest difference {difference:.1e}")
    assert difference < TOLERANCE


@pytest.mark.parametrize("name", CONFS)
def test_mfccs_and_deltas(speech, name):
    Path("mfcc.conf").write_text(CONFS[name] + "\n")
    rate = 8000 if name == "8 kHz" else 16000
    dbnivec(f"copy-wav --sample-frequency={rate} scp:wav.scp ark,scp:wav.ark,pcm.scp")
    shell("""compute-mfcc-feats --dither=0 --config=mfcc.conf scp:pcm.scp ark:- |
             add-deltas ark:- ark:theirs""")
    dbnivec("compute-mfcc --deltas --config mfcc.conf ark:wav.ark ark:ours")
    check(name, read_matrices("ark:ours"), read_matrices("ark:theirs"))


def check_posteriors(what):
    check(what, read_posteriors("ark:ours", 8), read_posteriors("ark:theirs", 8))


@pytest.mark.parametrize("binary", ["true", "false"])
def test_kaldi_with_our_models_gives_our_results(speech, binary):
    dbnivec(f"train-ubm --binary={binary} --num-gauss 8 --num-iters 5 ark:feats our.dubm")
    dbnivec("compute-posteriors our.dubm ark:feats ark:ours")
    shell("gmm-global-get-post --n=8 our.dubm ark:feats ark:theirs")
    check_posteriors("our UBM")
    dbnivec(
        f"train-extractor --binary={binary} --ivector-dim 20 our.dubm ark:feats ark:ours our.ie"
    )
    dbnivec("extract-ivectors our.ie ark:feats ark:ours ark:ivectors")
    theirs = dict(read_vectors("ark:ivector-extract our.ie ark:feats ark:theirs ark:- |"))
    check("our extractor", read_vectors("ark:ivectors"), {k: v[1:] for k, v in theirs.items()})
    assert {len(v) for v in theirs.values()} == {21} and np.std(list(theirs.values())) > 0.5


@pytest.mark.parametrize("binary", ["true", "false"])
@pytest.mark.parametrize("pruning", ["--n=8", "--n=3", "--n=5 --min-post=0.025"])
def test_kaldis_diagonal_ubm_gives_its_posteriors(speech, binary, pruning):
    model = f"'gmm-global-copy --binary={binary} kaldi.dubm - |'"
    shell(f"gmm-global-get-post {pruning} {model} ark:feats ark:theirs")
    dbnivec(f"compute-posteriors --sparse {pruning} {model} ark:feats ark:ours")
    if pruning == "--n=8":
        return check_posteriors("Kaldi's diagonal UBM")
    tables = (read_posteriors(f"ark:{name}", 8) for name in ("ours", "theirs"))
    ours, theirs = (np.concatenate(list(dict(table).values())) for table in tables)
    # An entry right at the threshold may fall either way.
    assert np.mean(np.abs(ours - theirs).max(axis=1) < TOLERANCE) > 0.999


@pytest.mark.parametrize("binary", ["true", "false"])
def test_kaldis_full_ubm_gives_its_posteriors(speech, binary):
    shell(f"gmm-global-to-fgmm --binary={binary} kaldi.dubm full.ubm")
    dbnivec("compute-posteriors full.ubm ark:feats ark:ours")
    shell("gmm-global-get-post --n=8 kaldi.dubm ark:feats ark:theirs")
    check_posteriors("Kaldi's full UBM")


@pytest.mark.parametrize("binary", [True, False])
def test_full_covariances_mean_the_same_to_kaldi_and_to_scipy(speech, binary):
    """conda-forge's Kaldi lacks fgmm-global-*, but ivector-extractor-init reads a full UBM."""
    from scipy.special import softmax
    from scipy.stats import multivariate_normal

    trained = kaldi_models.read_extractor("false.ie")
    assert trained.variances.ndim == 3
    weights = np.arange(1, 9) / 36
    kaldi_models.write_ubm("full.ubm", Gmm(weights, trained.means, trained.variances), binary)
    shell("ivector-extractor-init --ivector-dim=2 full.ubm 0.ie")
    as_kaldi_read_it = kaldi_models.read_extractor("0.ie")
    assert np.allclose(as_kaldi_read_it.means, trained.means, atol=TOLERANCE)
    assert np.allclose(as_kaldi_read_it.variances, trained.variances, atol=TOLERANCE)

    dbnivec("compute-posteriors full.ubm ark:feats ark:ours")
    key, frames = next(read_matrices("ark:feats"))
    gaussians = map(multivariate_normal, trained.means, trained.variances)
    log_joint = np.log(weights) + np.column_stack([each.logpdf(frames) for each in gaussians])
    check("full covariances", [next(read_matrices("ark:ours"))], {key: softmax(log_joint, axis=1)})


@pytest.mark.parametrize("binary", ["true", "false"])
@pytest.mark.parametrize("weights", ["false", "true"])
def test_kaldis_extractor_gives_its_ivectors_and_reads_back(speech, binary, weights):
    shell(f"ivector-extractor-copy --binary={binary} {weights}.ie copy.ie")
    dbnivec("extract-ivectors copy.ie ark:feats ark:post ark:ours")
    theirs = read_vectors("ark:ivector-extract copy.ie ark:feats ark:post ark:- |")
    check("Kaldi's extractor", read_vectors("ark:ours"), theirs)
    extractor = kaldi_models.read_extractor("copy.ie")
    assert np.any(getattr(extractor, "slopes", 0)) == (weights == "true")
    kaldi_models.write_extractor("back.ie", extractor)
    again = read_vectors("ark:ivector-extract back.ie ark:feats ark:post ark:- |")
    check("written back", read_vectors("ark:ours"), ((key, v[1:]) for key, v in again))


def test_kaldi_goes_on_training_our_extractor(speech):
    dbnivec("train-extractor --ivector-dim=10 --num-iters=2 kaldi.dubm ark:feats ark:post 0.ie")
    shell("""ivector-extractor-acc-stats 0.ie ark:feats ark:post 0.acc
             ivector-extractor-est --gaussian-min-count=10 0.ie 0.acc 1.ie
             ivector-extract 1.ie ark:feats ark:post ark:theirs""")
    dbnivec("extract-ivectors 1.ie ark:feats ark:post ark:ours")
    theirs = {key: v[-10:] for key, v in read_vectors("ark:theirs")}
    check("trained further", ((key, v[-10:]) for key, v in read_vectors("ark:ours")), theirs)
    assert 0.5 < np.std(list(theirs.values())) < 2


def test_our_dbns_posteriors_drive_kaldis_extractor(speech):
    from dbnivec.emotion.network import FrameNetwork
    from dbnivec.models.dbn.network import Examples, FinetuneSettings, finetune
    from dbnivec.models.dbn.rbm import RbmSettings, pretrain
    from dbnivec.models.standardiser import Standardiser
    from dbnivec.storage import store

    feats = dict(read_matrices("ark:feats"))
    standardise = Standardiser.fit(feats.values())
    frames = standardise(np.concatenate(list(feats.values())))
    targets = np.concatenate([each for _, each in read_posteriors("ark:post", 8)])
    is_angry = np.concatenate([np.full(len(x), int(key[5] == "W")) for key, x in feats.items()])
    stack, _ = pretrain([frames], RbmSettings(hidden=(32,), epochs=1), seed=0)
    settings = FinetuneSettings(optimizer="adam", learning_rate=0.01)
    dbn, _ = finetune(stack, [Examples(frames, is_angry, targets)], 2, settings, seed=0)
    store.save(Path("final.dbn"), FrameNetwork(standardise, dbn))

    dbnivec("compute-posteriors --sparse final.dbn ark:feats ark:dbn_post")
    posteriors = np.concatenate([each for _, each in read_posteriors("ark:dbn_post", 8)])
    assert np.mean(posteriors.argmax(axis=1) == targets.argmax(axis=1)) > 0.6
    shell("""ivector-extractor-acc-stats false.ie ark:feats ark:dbn_post dbn.acc
             ivector-extractor-est false.ie dbn.acc dbn.ie
             ivector-extract dbn.ie ark:feats ark:dbn_post ark:theirs""")
    dbnivec("extract-ivectors dbn.ie ark:feats ark:dbn_post ark:ours")
    check("DBN posteriors", read_vectors("ark:ours"), read_vectors("ark:theirs"))
