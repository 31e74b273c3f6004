"""Runs the commands of docs/experiments.md, with synthetic speech and tiny models for EmoDB's."""

import re
import shlex
import sys
from pathlib import Path

from tests.conftest import ROOT
from tests.recipes.running import ENV, checked, results


def test_from_a_question_to_a_latex_table(small, tmp_path):
    (code,) = re.findall(
        r"```sh\n(.*?)```", (ROOT / "docs/experiments.md").read_text("utf-8"), re.S
    )
    assert len(code.splitlines()) <= 3
    recipe = shlex.join(map(str, [ROOT / "egs/emodb/run.sh", *small, "--folds", 2]))
    env = ENV | {"PATH": f"{Path(sys.executable).parent}:{ENV['PATH']}"}
    checked(["bash", "-ec", code.replace("egs/emodb/run.sh", recipe)], env, cwd=tmp_path)
    table, systems = (tmp_path / "alpha.tex").read_text(), results(tmp_path / "alpha")["systems"]
    rows = re.findall(r"^(dbn\S+) & .*? & (\S+)", table, re.M)
    assert rows == [(name, f"{figures['ua']:.1f}") for name, figures in systems.items()]
    assert [name.partition("=")[2] for name in systems] == ["0", "0.25", "0.5"]
    assert "Holm p is corrected for 2 comparisons" in table
