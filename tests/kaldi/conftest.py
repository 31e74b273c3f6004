import pytest


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    """These tests name their files as one would in a shell."""
    monkeypatch.chdir(tmp_path)
