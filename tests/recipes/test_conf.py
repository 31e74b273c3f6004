import re
from importlib import import_module

import pytest

from dbnivec.errors import InputError
from dbnivec.settings import parse, to_toml
from tests.conftest import ROOT
from tests.recipes.running import run

CONFS = sorted(ROOT.glob("egs/*/conf/*.toml"))


def defaults(paper):
    return import_module(f"dbnivec.{paper}.settings").Settings()


@pytest.mark.parametrize("conf", [c for c in CONFS if "demo" not in c.parts[-3]], ids=str)
def test_conf_lists_every_setting_with_its_default(conf):
    """To renew a listing, paste in to_toml(Settings(), commented=True)."""
    text = conf.read_text("utf-8")
    assert text.endswith(to_toml(defaults(conf.stem), commented=True))
    uncommented = re.sub(r"^# (?=\w+ = )", "", text, flags=re.M)
    assert parse(defaults(conf.stem), uncommented, conf, conf.stem) == defaults(conf.stem)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[ivector]\ndims = 5", "unknown setting ivector.dims; use dim"),
        ("ivector.dim = 0", "at least 1"),
        ("ivector = 5", "is a section"),
        ("emotion.pretrain.hidden = 100", "must be a list"),
    ],
)
def test_a_wrong_setting_is_refused(text, message):
    with pytest.raises(InputError, match=f"my.toml: .*{message}"):
        parse(defaults("emotion"), text, "my.toml", "emotion")


@pytest.mark.parametrize("recipe", sorted({conf.parts[-3] for conf in CONFS}))
def test_help(recipe, tmp_path):
    assert "--stop-stage N" in run(recipe, tmp_path / "work", "--help")
    assert not (tmp_path / "work").exists()
