import csv
import io
import shutil
import subprocess

import numpy as np
import pytest
from scipy import stats

from dbnivec.cli import main
from dbnivec.evaluation.markup import Table
from dbnivec.kaldi.lists import write_list
from tests.evaluation.runs import ODD, made_up_items, results_of, scored
from tests.recipes.running import rows, write_csv

SKILLS = {"dbn": 1.2, "ivector": 1, "best": 3}


@pytest.fixture
def compare(capsys):
    def printed(*words):
        main(["compare", *map(str, words)])
        return capsys.readouterr().out

    return printed


@pytest.fixture
def figures(compare):
    def by_system(*words):
        table = csv.DictReader(io.StringIO(compare("--format=csv", *words)))
        return {row["system"]: row for row in table}

    return by_system


def minimal(exp, system):
    return [
        [row["id"], row["reference"], row["hypothesis"]]
        for row in rows(exp / system / "predictions.tsv")
    ]


def right(exp, system):
    return np.array([reference == hypothesis for _, reference, hypothesis in minimal(exp, system)])


def test_a_run_gives_its_current_systems_under_all_their_seeds(tmp_path, figures):
    scored(tmp_path, {"stale": 1, "dbn": 0}, seeds=(3, 4, 5))
    exp = scored(tmp_path, SKILLS, seeds=(3, 4))
    found, theirs = figures(tmp_path), results_of(exp)["systems"]
    assert list(found) == list(SKILLS)
    for name, row in found.items():
        assert (row["baseline"], row["measure"], row["seeds"]) == ("ivector", "ua", "2")
        assert float(row["ua"]) == pytest.approx(theirs[name]["ua"], abs=1e-4)
    assert (found["best"]["p"], found["best"]["holm_p"]) == (f"{2 / 2**8}", f"{4 / 2**8}")
    assert figures(exp / "best", exp / "dbn")["dbn"]["ua"] == found["dbn"]["ua"]


def test_a_folder_without_items_has_its_speakers_in_its_data_dirs(tmp_path, figures):
    items = made_up_items(classes="01234", id=[f"u{n % 8}-{n // 8:03d}" for n in range(240)])
    exp = scored(tmp_path, {"p_svm": 1, "best": 2}, items=items, paper="tone")
    expected = figures(tmp_path)
    (exp / "items.tsv").unlink()
    write_list(tmp_path / "data/test/utt2spk", {f"u{n}": f"s{n}" for n in range(8)})
    assert figures(tmp_path) == figures(*sorted(exp.glob("*/predictions.tsv"))[::-1]) == expected
    assert (expected["best"]["measure"], expected["best"]["tested_over"]) == ("wa", "speakers")


def test_files_without_speakers_get_mcnemars_test_and_say_so(tmp_path, compare, figures):
    exp = scored(tmp_path / "work", SKILLS)
    files = [write_csv(tmp_path / f"{n}.csv", minimal(exp, n), "id,ref,hyp") for n in SKILLS]
    row = figures("--measure=wa", "--baseline", files[1], *files)["dbn"]
    new, old = right(exp, "dbn"), right(exp, "ivector")
    expected = stats.binomtest(sum(new & ~old), sum(new != old)).pvalue
    assert float(row["p"]) == pytest.approx(expected, rel=1e-5)
    assert "The speakers are not known" in compare(*files)
    assert "over 8 speakers" in compare(files[0], exp / "best")


def test_a_file_as_a_spreadsheet_saves_it_equals_the_clean_one(tmp_path, figures):
    exp = scored(tmp_path, SKILLS)
    lines = [
        f'{said.upper()}; {key};"{label.title()} "' for key, label, said in minimal(exp, "dbn")
    ]
    text = "\r\n".join(["My system;;", "Predicted;ID;Reference", *lines[::-1], ";;", ""])
    (tmp_path / "mine.csv").write_text(text, "utf-16")
    found = figures(tmp_path, tmp_path / "mine.csv")
    assert (found["mine"]["ua"], found["mine"]["p"]) == (found["dbn"]["ua"], found["dbn"]["p"])


def test_equal_names_are_told_apart(tmp_path, figures):
    runs = [scored(tmp_path / name / "work", {"ivector": 1, name: 2}).parent for name in "ab"]
    assert list(figures(*runs, runs[0])) == ["a/work/ivector", "a", "b/work/ivector", "b"]
    assert figures("--baseline=b/work/ivector", *runs)["a/work/ivector"]["gain"] == "0.0000"
    with pytest.raises(SystemExit, match="no row ivector; choose from a/work/ivector, a, "):
        figures("--baseline=ivector", *runs)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[1:], r"differ in 1 id\(s\), such as u-000, which only the second"),
        (lambda lines: [*lines, ["x", "sad", "sad"]], "such as x, which only the first"),
        (lambda lines: [["u-000", "sad", "sad"], *lines[1:]], "of u-000 is sad, but angry in"),
        (lambda lines: [*lines, lines[0]], r"mine\.csv:242: repeats the id u-000 of line 2"),
        (lambda lines: [["u-000", "angry", "NA"], *lines[1:]], ":2: the hypothesis is missing"),
        (lambda lines: [[*line[:2], 1] for line in lines], "no hypothesis is a class"),
        (lambda lines: [], r"has 0 row\(s\)"),
    ],
)
def test_refusals(tmp_path, compare, change, message):
    lines = change(minimal(scored(tmp_path, {"dbn": 1}), "dbn"))
    with pytest.raises(SystemExit, match=message):
        compare(tmp_path, write_csv(tmp_path / "mine.csv", lines, "id,reference,hypothesis"))


def test_a_class_under_another_name_is_pointed_out(tmp_path, compare):
    lines = minimal(scored(tmp_path, {"dbn": 1}), "dbn")
    renamed = [[key, label, said.replace("angry", "anger")] for key, label, said in lines]
    mine = write_csv(tmp_path / "mine.csv", renamed, "id,reference,hypothesis")
    assert "No reference is anger" in compare(tmp_path, mine)


def test_too_few_speakers_and_a_sweep_are_mentioned(tmp_path, compare):
    scored(tmp_path, {"a@x=1": 1, "a@x=2": 3}, items=made_up_items(speaker=[*"abcd"] * 60))
    assert "no Holm p can be below 0.125" in compare(tmp_path)
    assert "best row, a@x=2, was chosen on the test speakers" in compare(tmp_path)


def test_a_name_is_no_formula_in_csv(tmp_path, figures):
    scored(tmp_path, {"=1+1": 1, "a,b": 0})
    assert list(figures(tmp_path)) == ["'=1+1", "a,b"]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs Debian's texlive-latex-base")
def test_the_latex_compiles_and_keeps_users_text(tmp_path, compare):
    scored(tmp_path, {each.replace("/", ""): 1 for each in ODD[::-1]}, "--replaced=a_b]")
    signs = "".join(map(chr, [*range(1, 0x180), 0x2028, 0x1F600]))
    every_sign = Table(signs[:128], [["*", "["], ["[", "*"], [signs, "-1"]], signs).latex()
    (tmp_path / "table.tex").write_text(compare("--format=latex", tmp_path) + every_sign, "utf-8")
    paper = r"\documentclass{article}\begin{document}\listoftables\input{table}\end{document}"
    (tmp_path / "paper.tex").write_text(paper)
    for _ in range(2):  # the second time it reads the list of tables
        words = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stdout[-1000:]
    assert r"\{x\} 100\% \#1 \textasciicircum{}" in (tmp_path / "table.tex").read_text("utf-8")
