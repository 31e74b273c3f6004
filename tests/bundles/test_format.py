"""The keys of format 2, and what is refused."""

import hashlib
import json
import shutil
from dataclasses import dataclass, field, is_dataclass, replace
from pathlib import Path
from typing import Literal, get_args, get_type_hints

import numpy as np
import pytest
from safetensors.numpy import save_file

import dbnivec
from dbnivec.emotion import network
from dbnivec.emotion import recogniser as emotion
from dbnivec.errors import InputError
from dbnivec.storage import store
from dbnivec.storage.bundle import write_bundle
from dbnivec.tone import recogniser as tone
from dbnivec.tone.search import UNITS
from tests.bundles.test_answers import FOLDER, answers, assert_as_recorded

ROOTS = {"emotion": emotion.Recogniser, "tone": tone.Recogniser, "rbms": network.PretrainedRbms}


def stored_classes(kind, path):
    """Each dataclass that a file may hold, with the keys that lead to it."""
    if is_dataclass(kind):
        yield path, kind
        for key, each in store.stored_fields(kind).items():
            yield from stored_classes(get_type_hints(kind)[each.name], f"{path}.{key}")
    for each in get_args(kind):
        yield from stored_classes(each, path)


CLASSES = [each for name, kind in ROOTS.items() for each in stored_classes(kind, name)]


def key_listing():
    return "".join(f"{path}: {' '.join(store.stored_fields(cls))}\n" for path, cls in CLASSES)


def test_the_keys_are_those_of_format_2():
    """If this fails, stored models no longer open. See dbnivec/storage/store.py."""
    assert key_listing() == (FOLDER / "format2/keys.txt").read_text()


def test_the_aligners_units_keep_their_numbers():
    assert list(UNITS) == (FOLDER / "format2/units.txt").read_text("utf-8").split()


@pytest.mark.parametrize("name", ["emotion_best", "emotion_fusion", "tone_pa_svm", "tone_best"])
def test_other_defaults_in_the_source_move_no_answer(name, monkeypatch):
    for cls in {cls for _, cls in CLASSES if cls.__init__.__defaults__}:
        others = (2 * x if type(x) in (int, float) else x for x in cls.__init__.__defaults__)
        monkeypatch.setattr(cls.__init__, "__defaults__", tuple(others))
    bundle = FOLDER / "format1" / name
    assert_as_recorded(answers(bundle), bundle / "answers.json")


def test_a_models_own_constants_decide(tmp_path):
    model = dbnivec.load(FOLDER / "format1/emotion_best")
    (system,) = model.systems
    weightless = replace(system, constants=replace(system.constants, exponents=(0, 0, 0)))
    brief = replace(model, systems=(weightless,), long_seconds=0.5, window_seconds=0.5)
    write_bundle(tmp_path, brief, {})
    (answer,) = answers(tmp_path)
    assert list(answer["scores"].values()) == pytest.approx([1 / 3] * 3, abs=1e-5)
    assert len(answer["windows"]) == 2


@dataclass
class Before:
    weights: np.ndarray
    version: Literal[1, 2] = 1


@dataclass
class After:
    matrix: np.ndarray = field(metadata={"key": "weights"})
    version: Literal[1] = 1
    addition: float | None = None


def test_classes_and_fields_can_be_renamed_and_added(tmp_path):
    store.save(tmp_path / "model", Before(np.arange(3)))
    loaded = store.load(tmp_path / "model", After)
    assert (loaded.matrix.tolist(), loaded.addition) == ([0, 1, 2], None)


def test_a_newer_front_end_is_refused(tmp_path):
    store.save(tmp_path / "model", Before(np.arange(3), version=2))
    with pytest.raises(InputError, match=r"model.version is 2.*upgrade dbnivec"):
        store.load(tmp_path / "model", After)


def test_another_kind_of_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"stack, standardise, but dbn, standardise are needed"):
        store.load(FOLDER / "format1/work/emotion/pretrain/final.rbms", network.FrameNetwork)
    save_file({"weights": np.ones(3)}, tmp_path / "foreign")
    with pytest.raises(InputError, match="no model of dbnivec"):
        store.load(tmp_path / "foreign", Before)


@pytest.fixture
def copied(tmp_path):
    return lambda name: Path(shutil.copytree(FOLDER / name, tmp_path / "bundle"))


def assert_refused(bundle, file):
    with pytest.raises(InputError) as refusal:
        dbnivec.load(bundle)
    assert file in str(refusal.value) and "\n" not in str(refusal.value)


def test_the_checksum_is_sha256_of_the_weights_and_notices_any_bit(copied):
    bundle = copied("format2/tone_best")
    sound = (bundle / "model.safetensors").read_bytes()
    about = json.loads((bundle / "model.json").read_text())
    assert about["sha256"] == hashlib.sha256(sound).hexdigest()
    for place in np.random.default_rng(0).integers(len(sound), size=20):
        damaged = bytearray(sound)
        damaged[place] ^= 1
        (bundle / "model.safetensors").write_bytes(damaged)
        assert_refused(bundle, "model.safetensors")


DAMAGE = {
    "empty": lambda sound: b"",
    "cut short": lambda sound: sound[:-100],
    "zeros": lambda sound: sound[:-40_000] + bytes(40_000),
    "noise": lambda sound: sound[:-2000] + np.random.default_rng(0).bytes(1000) + sound[-1000:],
    "a key": lambda sound: sound.replace(b"least_fit", b"least_fat"),
    "an LFS pointer": lambda sound: b"version https://git-lfs.github.com/spec/v1\n",
}


@pytest.mark.parametrize("damage", DAMAGE)
@pytest.mark.parametrize("name", ["format1/tone_pa_svm", "format2/tone_dbn_svm"])
def test_damaged_weights_are_refused(name, damage, copied):
    weights = copied(name) / "model.safetensors"
    weights.write_bytes(DAMAGE[damage](weights.read_bytes()))
    assert_refused(weights.parent, "model.safetensors")


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("format2/tone_best", "format2/tone_dbn_svm"),
        ("format2/tone_best", "format1/tone_best"),
        ("format1/tone_best", "format2/tone_best"),
        ("format1/tone_best", "format1/emotion_best"),
        ("format1/tone_p_svm", "format1/tone_pa_svm"),
        ("format1/tone_p_svm", "format1/tone"),
        ("format1/emotion_dbn", "format1/emotion_ivector"),
        ("format1/emotion_dbn", "format1/emotion_fusion"),
    ],
)
def test_another_bundles_weights_are_refused(name, other, copied):
    bundle = copied(name)
    shutil.copy(FOLDER / other / "model.safetensors", bundle)
    assert_refused(bundle, "model.safetensors")


@pytest.mark.parametrize("name", ["format1/tone_best", "format2/tone_best"])
def test_an_edited_description_opens_or_is_refused(name, copied):
    bundle = copied(name)
    description, about = bundle / "model.json", json.loads((bundle / "model.json").read_text())
    for key in about:
        for value in (None, True, -1, 1.5, "emotion", ["a"], {"mfcc": 1}):
            description.write_text(json.dumps(about | {key: value}))
            if key in ("format", "sha256", "task", "classes"):
                assert_refused(bundle, "model.")
            elif about["format"] == 2 or key not in ("system", "settings"):
                assert dbnivec.load(bundle).classes == tuple("01234")
    for text in ("", "[]", "{}", json.dumps(about)[:-1]):
        description.write_text(text)
        assert_refused(bundle, "model.json")
    description.write_text(json.dumps(about | {"note": "ours"}), "utf-8-sig")  # as Notepad saves
    assert dbnivec.load(bundle).classes == tuple("01234")
    (bundle / "model.safetensors").unlink()
    assert_refused(bundle, "model.safetensors")
