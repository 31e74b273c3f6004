import re
from importlib import import_module

import pytest

from dbnivec.errors import InputError
from dbnivec.pipeline.configuration import configure, flattened, split_assignment
from dbnivec.settings import parse
from tests.conftest import ROOT
from tests.recipes.running import dbnivec, run

CONFS = sorted(ROOT.glob("egs/*/conf/*.toml"))


def defaults(paper):
    return import_module(f"dbnivec.{paper}.settings").Settings()


@pytest.mark.parametrize("paper", ["emotion", "tone"])
def test_the_listing_gives_every_setting_with_its_default(paper):
    uncommented = re.sub(r"^# (?=\w+ = )", "", dbnivec("settings", paper), flags=re.M)
    assert len(re.findall(r"^\w+ = ", uncommented, re.M)) == len(flattened(defaults(paper)))
    assert parse(defaults(paper), uncommented, "listing", paper) == defaults(paper)


@pytest.mark.parametrize(
    ("assignment", "value"),
    [
        ("finetune.alpha=1", 1.0),
        ("finetune.batch-size = 64", 64),
        ("stats.normalise=True", True),
        ("finetune.optimizer=sgd", "sgd"),
        ('finetune.optimizer="sgd"', "sgd"),
        ("pretrain.hidden=20,10", (20, 10)),
        ("svm.c=[1, 0.5]", (1.0, 0.5)),
        ("classes=[angry, 生气]", ("angry", "生气")),
        ("classes=1,2", ("1", "2")),
    ],
)
def test_a_setting_as_people_type_it(assignment, value):
    changed = flattened(configure(defaults("emotion"), [], [assignment]))
    assert changed[split_assignment(assignment)[0]] == value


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


EARLIER_TONE_NETWORK = [
    f"best.network.{each}"
    for each in (
        *("step_channels=96", "epochs=36", "learning_rate=0.003"),
        *("weight_decay=0.05", "dropout=0.1", "side_weight=0.3"),
    )
]


@pytest.mark.parametrize("paper", ["emotion", "tone"])
def test_the_settings_that_version_0_1_saved_for_the_demo(paper):
    saved, today = (
        ROOT / f"tests/recipes/release/{paper}.toml",
        ROOT / f"egs/demo/conf/{paper}.toml",
    )
    earlier = EARLIER_TONE_NETWORK if paper == "tone" else []
    assert configure(defaults(paper), [saved], []) == configure(defaults(paper), [today], earlier)


def test_kaldis_mfcc_conf_reaches_the_front_end_too(tmp_path):
    (tmp_path / "mfcc.conf").write_text("--num-ceps=20\n--subtract-mean=false\n")
    found = configure(defaults("emotion"), [tmp_path / "mfcc.conf"], [])
    assert (found.mfcc.num_ceps, found.frontend.subtract_mean) == (20, False)


@pytest.mark.parametrize("recipe", sorted({conf.parts[-3] for conf in CONFS}))
def test_help(recipe, tmp_path):
    assert "--stop-stage N" in run(recipe, tmp_path / "work", "--help")
    assert not (tmp_path / "work").exists()
