import os
from dataclasses import replace

import pytest

from dbnivec.errors import InputError
from dbnivec.files import write_text
from dbnivec.jobs import queue, records
from dbnivec.jobs.task import Task
from dbnivec.models.gmm import GmmSettings


@pytest.fixture
def book(tmp_path):
    return records.Records(tmp_path, tmp_path / "records")


@pytest.fixture
def task(tmp_path, book):
    """A task that has run. It reads an scp that points into `in.ark`."""
    (tmp_path / "in.ark").write_text("one")
    (tmp_path / "in.scp").write_text(f"a {tmp_path}/in.ark:0\n")
    out = tmp_path / "out"
    task = Task(
        "t", lambda: write_text(out, "ours"), [tmp_path / "in.scp"], [out], {"ubm": GmmSettings()}
    )
    assert book.stale(task) == records.NEW
    queue.run([task], book)
    assert book.stale(task) is None
    return task


def test_a_changed_setting_is_named(book, task):
    changed = replace(task, settings={"ubm": GmmSettings(num_gauss=8)})
    assert book.stale(changed) == "ubm.num_gauss changed from 16 to 8"


def test_content_counts_and_dates_do_not(book, task, tmp_path):
    ark = tmp_path / "in.ark"
    before = ark.stat()
    os.utime(ark, (0, 0))
    assert book.stale(task) is None
    ark.unlink()
    (tmp_path / "new").write_text("two")
    while (tmp_path / "new").stat().st_ctime_ns == before.st_ctime_ns:
        (tmp_path / "new").touch()
    (tmp_path / "new").rename(ark)
    os.utime(ark, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert book.stale(task) == "in.ark changed"


def test_another_version_or_a_missing_output_is_stale(book, task, monkeypatch):
    task.outputs[0].unlink()
    assert book.stale(task) == "out is missing"
    monkeypatch.setattr(records, "__version__", "99")
    assert "made by dbnivec" in book.stale(task)


def test_an_attempt_that_failed_never_counts(book, task):
    with pytest.raises(ZeroDivisionError):
        queue.run([replace(task, run=lambda: 1 / 0)], book)
    assert "did not finish" in book.stale(task)
    assert not book.edited(task)


def test_an_edited_output_is_kept_and_a_strangers_file_is_left_alone(book, task, tmp_path):
    task.outputs[0].write_text("my own work")
    assert list(book.make_room(task)) == ["out was edited; kept as out.edited1"]
    assert (tmp_path / "out.edited1").read_text() == "my own work"
    with pytest.raises(InputError, match="did not write"):
        list(book.make_room(replace(task, outputs=[tmp_path / "in.ark"])))
    assert (tmp_path / "in.ark").read_text() == "one"


def test_an_output_that_is_no_longer_made_goes(book, task, tmp_path):
    other = tmp_path / "other"
    queue.run([replace(task, run=lambda: write_text(other, ""), outputs=[other])], book)
    assert not task.outputs[0].exists()
