"""Generated trees in each corpus's layout."""

import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import product

import pytest

from dbnivec.kaldi.lists import read_list
from tests.recipes.running import results, run


def plant(source, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, path)


def test_iemocap_gives_ten_folds_of_one_speaker(voices, tmp_path, tiny):
    sources, corpus = iter(voices * 2), tmp_path / "IEMOCAP_full_release"
    for session, dialog in product(range(1, 6), ("F_impro05a", "M_script01_1b")):
        name, lines = f"Ses0{session}{dialog}", ["% [START_TIME - END_TIME] TURN_NAME EMOTION"]
        folder = corpus / f"Session{session}"
        for sex, (n, label) in product("FM", enumerate(["ang", "hap", "exc", "sad", "neu", "xxx"])):
            plant(next(sources)[0], folder / f"sentences/wav/{name}/{name}_{sex}00{n}.wav")
            lines += [
                f"[1.0000 - 2.0000]\t{name}_{sex}00{n}\t{label}\t[1.5, 4.0, 3.5]",
                "C-E1:\tSad;",
            ]
        (folder / f"sentences/wav/{name}/._{name}_F000.wav").write_bytes(b"\0\5\26\7")
        labels = folder / "dialog/EmoEvaluation"
        (labels / "Categorical").mkdir(parents=True, exist_ok=True)
        (labels / f"{name}.txt").write_text("\r\n".join(lines))
        (labels / f"._{name}.txt").write_bytes(b"\0\5\26\7")
        (labels / f"Categorical/{name}_e1_cat.txt").write_text(f"[0 - 1]\t{name}_F000\tsad\t[]")
    work = tmp_path / "work"
    output = run("iemocap", work, "--corpus", corpus, "--config", tiny, "--systems", "ivector")
    assert "warning: expected" in output
    speakers, folds = read_list(work / "data/all/utt2spk"), read_list(work / "exp/utt2fold")
    assert len({(folds[key], speakers[key]) for key in folds}) == len(set(folds.values())) == 10
    assert speakers["Ses03M-Ses03F_impro05a_M002"] == "Ses03M"
    assert results(work)["classes"] == {"angry": 20, "happy": 40, "neutral": 20, "sad": 20}


def test_iemocap_without_a_corpus_says_where_to_turn(tmp_path):
    assert "egs/emodb" in run("iemocap", tmp_path, ok=False)


@pytest.mark.parametrize(
    ("recipe", "names", "labels"),
    [
        (
            "ravdess",
            [
                f"{nest}Actor_0{n}/03-01-0{emotion}-01-02-01-0{n}.wav"
                for nest, n, emotion in product(["", "again/"], "12", "27")
            ],
            ["calm", "disgusted"] * 2,
        ),
        (
            "cremad",
            [f"AudioWAV/{n}_ITH_{end}.wav" for n in (1001, 1040) for end in ("FEA_HI", "SAD_X")],
            ["fearful", "sad"] * 2,
        ),
    ],
)
def test_layouts(recipe, names, labels, voices, tmp_path):
    for name in names:
        plant(voices[0][0], tmp_path / "corpus" / name)
    run(recipe, tmp_path, "--corpus", tmp_path / "corpus", "--stop-stage", 1)
    assert list(read_list(tmp_path / "data/all/utt2label").values()) == labels


def test_emodb_is_downloaded_once(voices, tmp_path):
    for stem in ("03a01Fa", "03a01Wa", "08b10Fc", "08b10Tb"):
        plant(voices[0][0], tmp_path / f"packed/emodb/wav/{stem}.wav")
    shutil.make_archive(tmp_path / "emodb", "zip", tmp_path / "packed")
    (tmp_path / "cut.zip").write_bytes((tmp_path / "emodb.zip").read_bytes()[:5000])
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()

        def fetch(name, ok=True):
            env = {"EMODB_URL": f"http://127.0.0.1:{server.server_port}/{name}", "no_proxy": "*"}
            return run("emodb", tmp_path / "work", "--stop-stage", 1, env=env, ok=ok)

        assert "could not be fetched whole" in fetch("cut.zip", ok=False)
        assert "downloading" in fetch("emodb.zip")
        assert "downloading" not in fetch("emodb.zip")
        server.shutdown()
    assert read_list(tmp_path / "work/data/all/utt2label")["08b10Tb"] == "sad"


def test_ivector_on_real_speech(corpora, tmp_path):
    run("emodb", tmp_path, "--corpus", corpora / "emodb", "--systems", "ivector")
    assert results(tmp_path)["scored"] == 535
    assert results(tmp_path)["systems"]["ivector"]["ua"] >= 71
