import os
import signal
import subprocess
import sys
import threading
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from dbnivec import cli
from dbnivec.cli.streaming import HANDOVER, in_order
from dbnivec.errors import InputError
from dbnivec.features.mfcc import MfccSettings
from dbnivec.kaldi.conf import apply_options, read_options
from dbnivec.kaldi.tables import read_matrices
from tests.kaldi.tools import chord, dbnivec, refusal, save, shell, write


def parse_conf(text, source, defaults):
    return apply_options(defaults, read_options(text, source), source)


@pytest.fixture
def wavs():
    rng = np.random.default_rng(0)
    for number in range(40):
        save(f"{number}.wav", chord(seconds=0.3) + rng.normal(0, 0.001 * (1 + number), 4800))
    Path("wav.scp").write_text("".join(f"u{number} {number}.wav\n" for number in range(40)))


@pytest.fixture
def chain(wavs):
    dbnivec("compute-mfcc scp:wav.scp ark:feats")
    dbnivec("train-ubm --num-gauss=4 --num-iters=2 ark:feats dubm")
    dbnivec("compute-posteriors dubm ark:feats ark:post")
    dbnivec("train-extractor --ivector-dim=3 --num-iters=2 dubm ark:feats ark:post ie")
    dbnivec("extract-ivectors ie ark:feats ark:post ark:ivectors")
    return dict(read_matrices("ark:feats")), dict(read_matrices("ark:post"))


def same(*names):
    return len({Path(name).read_bytes() for name in names}) == 1


@pytest.mark.parametrize("name", cli.COMMANDS)
def test_every_command_has_help(name, capsys):
    with pytest.raises(SystemExit) as stop:
        dbnivec(f"{name} --help")
    summary = import_module(f"dbnivec.cli.{name.replace('-', '_')}").__doc__.splitlines()[0]
    assert stop.value.code == 0 and summary in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "columns"),
    [
        ("--deltas", 39),
        ("--deltas=false", 13),
        ("--deltas false", 13),
        ("--deltas=T --num_ceps=10 --high-freq -400", 30),
        ("--config=conf", 60),
        ("--num-ceps 5 --config conf --deltas=false", 5),
        ("--htk-compat=false --allow-downsample --channel=-1", 13),
    ],
)
def test_kaldis_spellings(wavs, options, columns):
    Path("conf").write_bytes(b"\xef\xbb\xbf# ours\r\n--num-ceps=20  # more\r\n\r\n--deltas\r\n")
    dbnivec(f"compute-mfcc {options} scp:wav.scp ark:feats")
    assert next(read_matrices("ark:feats"))[1].shape == (28, columns)


@pytest.mark.parametrize(
    ("option", "cause"),
    [
        ("--vtln-map=ark:warps", "--vtln-map is not supported"),
        ("--htk-compat=true", "--htk-compat=true is not supported"),
        ("--num-cep=20", "or use --num-ceps"),
        ("--num-ceps=many", "num_ceps must be a whole number"),
        ("--snip-edges=maybe", "snip_edges must be true or false"),
    ],
)
def test_an_option_is_refused_by_name_and_never_ignored(option, cause):
    Path("mfcc.conf").write_text(option)
    assert cause in refusal(f"compute-mfcc {option} scp:wav.scp ark:feats")
    message = refusal("compute-mfcc --config=mfcc.conf scp:wav.scp ark:feats")
    assert cause in message and "mfcc.conf" in message
    with pytest.raises(InputError, match=f"^mfcc.conf: .*{cause}"):
        parse_conf(option, "mfcc.conf", MfccSettings())


def test_options_of_a_conf_are_applied_together():
    text = "--num-ceps=40\n--num-mel-bins=40\n--use-energy=false\n"
    expected = MfccSettings(num_ceps=40, num_mel_bins=40, use_energy=False)
    assert parse_conf(text, "mfcc.conf", MfccSettings()) == expected


def test_threads_do_not_change_the_output(chain):
    dbnivec("compute-mfcc --num-threads=3 scp:wav.scp ark:feats3")
    dbnivec("train-ubm --num-threads=3 --num-gauss=4 --num-iters=2 ark:feats dubm3")
    dbnivec("compute-posteriors --num-threads=3 dubm ark:feats ark:post3")
    sizes = "--ivector-dim=3 --num-iters=2"
    dbnivec(f"train-extractor --num-threads=3 {sizes} dubm ark:feats ark:post ie3")
    dbnivec("extract-ivectors --num-threads=3 ie ark:feats ark:post ark:ivectors3")
    assert all(same(name, name + "3") for name in ("feats", "dubm", "post", "ie", "ivectors"))


def test_threads_really_work_side_by_side():
    all_there = threading.Barrier(3, timeout=60)
    arrivals = in_order(lambda _: all_there.wait(), range(3 * HANDOVER), 3)
    assert sorted(arrivals) == sorted([0, 1, 2] * HANDOVER)


def test_a_shell_pipeline_loads_no_heavy_library(chain):
    done = shell("""export PYTHONPROFILEIMPORTTIME=1
        cat feats | python -m dbnivec compute-posteriors --sparse dubm ark:- ark:- |
          dbnivec extract-ivectors ie ark:feats ark,s,cs:- ark:/dev/stdout > piped""")
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert same("piped", "ivectors") and "numpy" in loaded
    assert not loaded & {"torch", "sklearn", "matplotlib", "soundfile"}


def test_posteriors_are_joined_by_id(chain):
    _, post = chain
    write("ark:shuffled", {"spare": post["u0"], **dict(reversed(post.items()))})
    dbnivec("extract-ivectors ie ark:feats ark:shuffled ark:joined")
    assert same("joined", "ivectors")


def test_inputs_that_do_not_fit_are_refused_and_nothing_is_written(chain):
    feats, post = chain
    write("ark:short", post | {"u7": post["u7"][1:]})
    write("ark:logs", post | {"u7": np.log(post["u7"])})
    write("ark:fewer", {"u0": post["u0"]})
    write("ark:narrow", feats | {"u7": feats["u7"][:, :5]})
    write("ark:nan", feats | {"u7": feats["u7"] * np.nan})
    Path("empty").touch()
    for inputs, cause in {
        "ie ark:feats ark:short": "short: u7: expected posteriors for 28 frames, found 27",
        "ie ark:feats ark:logs": "logs: u7: expected posteriors, found negative",
        "ie ark:feats ark:fewer": "fewer: u1: has features but no posteriors",
        "ie ark:narrow ark:post": "narrow: u7: expected features of dimension 13, found 5",
        "ie ark:nan ark:post": "nan: u7: the features hold NaN",
        "ie ark:ivectors ark:post": "ivectors: u0: expected a matrix, found a vector",
        "ie ark:empty ark:post": "empty: holds no usable utterance",
        "ie ark:feats 'ark:cat post; exit 3 |'": "exited with status 3",
        "dubm ark:feats ark:post": "dubm: expected <IvectorExtractor>, found '<DiagGMM>'",
    }.items():
        assert cause in refusal(f"extract-ivectors {inputs} ark,scp:out.ark,out.scp")
        assert not list(Path().glob("*out.*"))


def test_a_stopped_command_leaves_no_partial_file(chain):
    command = [sys.executable, "-m", "dbnivec", "compute-posteriors", "dubm", "ark:-", "ark:out"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path().glob(".out.*")):
            time.sleep(0.05)
        time.sleep(0.1)
        os.kill(process.pid, signal.SIGTERM)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 130 and not list(Path().glob("*out*"))
