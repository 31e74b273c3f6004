import pytest

from dbnivec.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs `dbnivec` in a scratch folder, and gives all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*words, ok=True):
        status = None
        try:
            main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
        printed = "".join(capsys.readouterr()) + (status if isinstance(status, str) else "")
        assert (status is None) == ok, printed
        return printed

    return run
