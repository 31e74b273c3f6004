"""`embed`, read back with kaldiio; and the table tools on a bundle."""

import shutil
from pathlib import Path

import kaldiio
import numpy as np
import pytest

import dbnivec
from dbnivec.errors import NoSpeech
from tests.bundles.test_answers import BUNDLES, FOLDER
from tests.cli.test_predict import GBK_NAME
from tests.kaldi.tools import save

VOWELS, SYLLABLES = FOLDER / "synthetic_vowels.flac", FOLDER / "synthetic_syllables.flac"


@pytest.mark.parametrize("bundle", BUNDLES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_every_kind_of_bundle(bundle, command):
    if "pretrained" in (bundle / "model.json").read_text():
        pytest.importorskip("transformers")
        Path("encoder").symlink_to(FOLDER / "encoder")
    model, text = dbnivec.load(bundle), ["ma shu bi de du"] * bundle.name.startswith("tone")
    shutil.copy(SYLLABLES, "x.flac")
    command("embed", "--model", bundle, *(f"--text={x}" for x in text), "x.flac", "ark:x.ark")
    ((key, found),) = kaldiio.load_ark("x.ark")
    assert (key, found.shape[:-1], found.dtype) == ("x.flac", (5,) * len(text), np.float32)
    assert np.isfinite(found).all() and found.std() > 0
    np.testing.assert_array_equal(found, model.embed("x.flac", *text))


def test_odd_names_bad_files_and_silence(command):
    Path("in").mkdir()
    for name in ("a b.wav", "a_b.wav"):
        shutil.copy(VOWELS, Path("in", name))
    Path("in/bad.wav").write_text("not audio")
    save("in/silent.wav", np.zeros(8000, np.int16))
    words = "embed", "--model=emotion"
    printed = command(*words, "in", "in/a_b.wav", "ark,scp:x.ark,x.scp", ok=False)
    assert list(kaldiio.load_scp("x.scp")) == ["in/a%20b.wav", "in/a_b.wav"]
    assert printed.count("error") == 1 and "in/silent.wav: skipped, no speech" in printed
    with pytest.raises(NoSpeech):
        dbnivec.load("emotion").embed("in/silent.wav")

    before = Path("x.ark").read_bytes()
    assert "no usable" in command(*words, "in/silent.wav", "ark:x.ark", ok=False)
    assert "ark:FILE" in command(*words, VOWELS, "in/a_b.wav", ok=False)  # WSPEC is forgotten
    assert Path("x.ark").read_bytes() == before
    assert Path("in/a_b.wav").read_bytes() == VOWELS.read_bytes()


def test_an_id_that_two_lists_give_to_different_audio(command):
    for name, path in {"a.scp": VOWELS, "b.scp": SYLLABLES}.items():
        Path(name).write_text(f"u {path}\n")
    assert "u is taken" in command("embed", "--model=emotion", "a.scp", "b.scp", "ark:x", ok=False)
    np.testing.assert_array_equal(
        dict(kaldiio.load_ark("x"))["u"], dbnivec.load("emotion").embed(VOWELS)
    )


def test_a_name_that_is_not_utf_8(command):
    try:
        shutil.copy(VOWELS, GBK_NAME)
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    command("embed", "--model=emotion", GBK_NAME, "ark:x")
    assert list(dict(kaldiio.load_ark("x"))) == ["\u00bc%D2%F4.wav"]


@pytest.mark.parametrize("name", ["emotion_ivector", "emotion_dbn", "emotion_weighted"])
def test_the_table_tools_on_a_bundle_give_its_ivectors(name, command):
    bundle = FOLDER / "format1" / name
    Path("wav.scp").write_text(f"u {VOWELS}\n")
    mfcc = "compute-mfcc", "--deltas", "--num-ceps=6", "--frame-length=20", "scp:wav.scp"
    command(*mfcc, "--subtract-mean", "ark:feats")
    refusal = command("compute-posteriors", bundle, "ark:feats", "ark:post", ok=False)
    assert "--subtract-mean=false" in refusal
    command(*mfcc, "ark:feats")
    command("compute-posteriors", bundle, "ark:feats", "ark:post")
    command("extract-ivectors", bundle, "ark:feats", "ark:post", "ark:x")
    found = dict(kaldiio.load_ark("x"))["u"]
    np.testing.assert_allclose(found, dbnivec.load(bundle).embed(VOWELS), atol=2e-3)


@pytest.mark.parametrize(
    ("bundle", "count"), [("emotion", "no"), ("tone", "no"), (FOLDER / "format1/emotion_fusion", 2)]
)
def test_the_table_tools_refuse_a_bundle_without_one_ivector_system(bundle, count, command):
    for tool, *tables in (["compute-posteriors", "ark:a"], ["extract-ivectors", "ark:a", "ark:b"]):
        assert f"holds {count} i-vector" in command(tool, bundle, *tables, "ark:x", ok=False)
