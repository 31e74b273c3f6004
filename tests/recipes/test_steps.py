"""Steps as programs, and the commands of docs/steps.md."""

import os
import re
import shutil
import sys
from itertools import product
from pathlib import Path

import pytest

from dbnivec.errors import InputError
from dbnivec.kaldi.tables import read_matrices
from dbnivec.pipeline.step import load_step
from dbnivec.storage.kaldi_models import read_ubm
from tests.conftest import ROOT
from tests.recipes import mandarin
from tests.recipes.running import ENV, TINY, checked, predictions, results, run, write_csv

STEPS = sorted(ROOT.glob("steps/*/*.py"))


def test_every_steps_help_says_what_it_reads_and_writes(capsys):
    assert len({path.name for path in STEPS}) == len(STEPS)  # they share PATH
    for path in STEPS:
        with pytest.raises(SystemExit):
            load_step(str(path)).run(["--help"])
        shown = capsys.readouterr().out
        assert os.access(path, os.X_OK)
        assert "\nwrites:\n" in shown
        assert "\nreads:\n" in shown or "reads a data dir" in shown


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["absent", "out"], "absent: does not exist; expected frame features"),
        (["--num-gauss", "0", ".", "out"], "ubm.num_gauss must be at least 1"),
        (["--set", "ubm.gauss=2", ".", "out"], "use num_gauss"),
        (["--seed", "x", ".", "out"], "--seed: expected a whole number"),
        ([".", "."], "is a folder; name a file"),
        (["."], "required: UBM"),
    ],
)
def test_a_mistaken_command_line(words, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=message):
        load_step(str(ROOT / "steps/emotion/03_train_ubm.py")).run(words)


def own_step(folder, parameters):
    (folder / "own.py").write_text(
        "from pathlib import Path\nfrom dbnivec.pipeline.step import *\n"
        f"@step()\ndef main(out=writes('x'), {parameters}): pass\n"
    )
    return load_step(str(folder / "own.py"))


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ("n=(", r"own.py:4: .*; correct it"),
        ("n=option(1)", "own.py:4: TypeError"),
        ("n=1", "declare n with"),
        ("n: str = reads('x')", "annotate n as Path"),
        ("n=option((1, 2), 'x')", "annotate n as str or int"),
        ("config=reads('x')", "rename the parameter"),
    ],
)
def test_a_mistaken_step(parameters, message, tmp_path):
    with pytest.raises(InputError, match=message):
        own_step(tmp_path, parameters)


def test_an_option_without_annotation_has_its_defaults_type(tmp_path):
    own = own_step(tmp_path, "n=option(0, 'x'), c=option(0.0, 'x'), fast=option(False, 'x')")
    found = own.arguments(own.parse(["--n", "3", "--c", "0.5", "--fast", "out"]))
    assert (found["n"], found["c"], found["fast"]) == (3, 0.5, True)


def assert_by_hand_agrees(paper, system, corpus, settings, folder):
    (folder / "tiny.toml").write_text(settings)
    config, work = ["--config", folder / "tiny.toml"], folder / "work"
    run(f"{paper}_csv", work, "--corpus", corpus, "--systems", system, *config)
    for part in ("train", "test"):
        shutil.copytree(
            work / "data" / part, folder / part, ignore=shutil.ignore_patterns("feats*")
        )
    checked(
        [ROOT / f"docs/examples/{paper}_by_hand.sh", "train", "test", "exp", *config],
        ENV,
        cwd=folder,
    )
    by_recipe = (work / "exp" / system / "predictions.tsv").read_text()
    assert (folder / "exp/predictions.tsv").read_text() == by_recipe


def test_emotions_by_hand(voices, tmp_path):
    lines = [(*each, "test" if each[1] == "voice2" else "train") for each in voices[::4]]
    corpus = write_csv(tmp_path / "c.csv", lines, "path,speaker,label,split")
    assert_by_hand_agrees("emotion", "dbn", corpus, TINY, tmp_path)


def test_tones_by_hand(tmp_path):
    lines = []
    for speaker, (number, text) in product(range(4), enumerate(mandarin.SENTENCES)):
        path = mandarin.record(tmp_path / f"{speaker}_{number}.wav", text, speaker)
        lines.append([path, f"s{speaker}", mandarin.pinyin(text), "train" if speaker else "test"])
    corpus = write_csv(tmp_path / "c.csv", lines, "path,speaker,text,split")
    assert_by_hand_agrees("tone", "dbn_svm", corpus, mandarin.TINY, tmp_path)


def test_the_pages_own_system_and_own_features(voices, tmp_path):
    page, study = (ROOT / "docs/steps.md").read_text("utf-8"), tmp_path / "study"
    env = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    new, add_system, add_features = re.findall(r"```sh\n(.*?)```", page, re.S)

    def shell(code, ok=True):
        return checked(["bash", "-ec", code], env, ok, cwd=tmp_path)

    write_csv(tmp_path / "recordings.csv", voices[::4])
    shell(new)
    (study / "conf/emotion.toml").write_text(TINY)
    for name, code in re.findall(r"as `(\S+)`:\n\n```python\n(.*?)```", page, re.S):
        (tmp_path / name).write_text(code)
    shell(add_system)
    assert list(results(study)["systems"]) == ["ivector", "logreg", "ivector+logreg"]
    assert results(study)["systems"]["logreg"]["ua"] > 50
    assert "| ivector+logreg" in (study / "exp/RESULTS.md").read_text()
    assert "logreg.py" in shell("study/run.sh --stop-stage 9")  # it is among the default systems

    before, script = predictions(study), study / "steps/emotion/03_train_ubm.py"
    script.write_text(script.read_text().replace("settings, seed)", "GmmSettings(3), seed)"))
    output = shell("study/run.sh --systems logreg")
    assert "03_train_ubm.py: 4 of 4 to do (03_train_ubm.py changed)" in output
    assert "02_make_mfcc.py: up to date" in output
    assert len(read_ubm(study / "exp/ubm/fold1/final.dubm").weights) == 3
    assert predictions(study / "exp")[Path("logreg/predictions.tsv")] not in before.values()

    shell(add_features)
    assert next(read_matrices(study / "exp/ivector/fold1/stats_test.scp"))[1].shape == (3, 1 + 9)
    assert "cannot be exported" in shell("study/run.sh --systems ivector --export ivector", False)


def test_a_command_as_a_stage_and_a_stage_left_out(small, tiny, tmp_path):
    checked([sys.executable, "-m", "dbnivec", "new", "emotion_csv", tmp_path / "study"], ENV)
    script = tmp_path / "study/run.sh"
    whole, command = script.read_text(), [script, *small, "--systems", "ivector"]
    line = re.search(r"stage 3 03_train_ubm.*", whole)[0]
    train = 'n=2; dbnivec train-ubm --num-gauss ${n} scp:"$1" "${2}"'
    ours = f"stage 3 run_command.py --command '{train}'"
    script.write_text(whole.replace(line, ours + " $feats/{split}/train.scp $ubm"))
    checked(command, ENV)
    assert len(read_ubm(tmp_path / "study/exp/ubm/fold2/final.dubm").weights) == 2

    script.write_text(whole)
    checked(command, ENV)
    script.write_text(whole.replace(line, ""))
    assert "to do" not in checked(command, ENV).partition("10_score")[0]
    refusal = checked([*command, "--set", "ubm.num_gauss=3"], ENV, ok=False)
    assert "final.dubm is stale (ubm.num_gauss changed from 4 to 3)" in refusal
    assert "Table" not in refusal
    assert "first value changed from 0 to 1" in checked([*command, "--seed", "1"], ENV, ok=False)

    mistyped = (
        "stage 9 09_classify.py exp/ivector/{fold}/test.ivectors exp/ivector/{fold}/final.svm"
    )
    script.write_text(
        whole.replace("feats=exp/mfcc", "feats=exp/mfc") + f"{mistyped} exp/own/{{fold}}/scores.scp"
    )
    refusal = checked(command, ENV, ok=False)
    assert "takes exp/mfc/" in refusal
    assert "own is left out, since no stage writes exp/ivector/fold1/test.ivectors" in refusal

    script.write_text(whole.replace(line, ""))
    shutil.rmtree(tmp_path / "study/exp")
    assert "no stage writes exp/ubm/fold1/final.dubm" in checked(command, ENV, ok=False)


def test_a_recipe_in_another_folder_runs_the_papers_list(small, tmp_path):
    (tmp_path / "run.sh").touch()
    (tmp_path / "path.sh").write_text(f". {ROOT}/path.sh")
    (tmp_path / "cmd.sh").touch()
    words = [tmp_path, "emotion", *small, "--systems", "ivector"]
    checked([sys.executable, ROOT / "utils/run_recipe.py", *words], ENV)
    assert results(tmp_path)["scored"] == 48
