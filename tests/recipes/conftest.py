import pytest

from tests.recipes.running import TINY, run, write_csv


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """The demo's synthetic emotions, as (path, speaker, label)."""
    work = tmp_path_factory.mktemp("voices")
    run("demo", work, "--systems", "ivector", "--stop-stage", 1)
    return [(path, *path.stem.split("_")[:2]) for path in sorted(work.glob("emotion/corpus/*.wav"))]


@pytest.fixture
def tiny(tmp_path):
    (tmp_path / "tiny.toml").write_text(TINY)
    return tmp_path / "tiny.toml"


@pytest.fixture
def small(voices, tmp_path, tiny):
    """Options for a run on a quarter of the voices."""
    return ["--corpus", write_csv(tmp_path / "small.csv", voices[::4]), "--config", tiny]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The work folder of the whole demo, undisturbed."""
    work = tmp_path_factory.mktemp("demo")
    run("demo", work)
    return work
