import errno
import glob
import os
from dataclasses import replace

import pytest

from dbnivec.errors import InputError
from dbnivec.files import write_text
from dbnivec.jobs import records, sources
from dbnivec.jobs.leftovers import Leftovers
from dbnivec.jobs.task import Task


@pytest.fixture
def book(tmp_path):
    return records.Records(tmp_path)


def perform(book, task, *outputs):
    with book.recording(task):
        for path in outputs:
            write_text(path, "ours")


@pytest.fixture
def task(tmp_path, book):
    """A task that has run. It reads an scp that points into `in.ark`."""
    (tmp_path / "in.ark").write_text("one")
    (tmp_path / "in.scp").write_text(f"a {tmp_path}/in.ark:0\n")
    (tmp_path / "step.py").write_text("def main():\n    from helpers import maths\n")
    write_text(tmp_path / "helpers/maths.py", "from dbnivec.models.gmm import Gmm\n")
    paths = [[str(tmp_path / name)] for name in ("step.py", "in.scp")]
    task = Task("t", *paths, [f"{glob.escape(str(tmp_path))}/out?"], {"ubm.num_gauss": "16"})
    assert book.stale(task) == records.NEW
    perform(book, task, tmp_path / "out1")
    assert book.stale(task) is None
    return task


def test_a_changed_setting_is_named(book, task):
    changed = replace(task, settings={"ubm.num_gauss": "8"})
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


def test_a_module_that_the_step_imports_counts_as_its_source(book, task, tmp_path):
    (tmp_path / "unrelated.py").write_text("")
    sources.source_digests.cache_clear()
    assert book.stale(task) is None
    (tmp_path / "helpers/maths.py").write_text("from dbnivec.models.gmm import Gmm as G\n")
    sources.source_digests.cache_clear()
    assert book.stale(task) == "step.py changed"


def test_edits_of_the_library_count_unless_the_user_names_the_stage(book, task, monkeypatch):
    own = sources.source_digests(task.command[0])[0]
    monkeypatch.setattr(records, "source_digests", lambda script: (own, "edited"))
    assert book.stale(task) == "dbnivec's source changed"
    assert records.Records(book.work, library_counts=False).stale(task) is None


def test_another_version_or_a_missing_output_is_stale(book, task, tmp_path, monkeypatch):
    (tmp_path / "out1").unlink()
    assert book.stale(task) == "out1 is missing"
    monkeypatch.setattr(records, "__version__", "99")
    assert "made by dbnivec" in book.stale(task)


def test_an_attempt_that_failed_never_counts(book, task):
    with pytest.raises(ZeroDivisionError), book.recording(task):
        _ = 1 / 0
    assert "did not finish" in book.stale(task)
    assert not book.edited(task)


def test_a_file_put_in_place_after_a_failure_is_the_users(book, task, tmp_path):
    with pytest.raises(InputError, match="did not write t,"):
        perform(book, task)
    assert book.stale(task) == records.UNFINISHED
    (tmp_path / "out1").write_text("my own work")
    assert book.edited(task) == [str(tmp_path / "out1")]


def test_stale_files_move_from_another_disk_too(book, task, tmp_path, monkeypatch):
    def across_disks(*_):
        raise OSError(errno.EXDEV, "Invalid cross-device link")

    (tmp_path / "in.ark").write_text("other")
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, across_disks)
    assert Leftovers(book, [], {}).set_aside() == ["out1"]
    assert (tmp_path / "stale/out1").read_text() == "ours"


def test_an_edited_output_is_kept_and_a_users_file_is_left_alone(book, task, tmp_path):
    (tmp_path / "out1").write_text("my own work")
    assert list(book.make_room(task)) == ["out1 was edited; kept as out1.edited1"]
    assert (tmp_path / "out1.edited1").read_text() == "my own work"
    with pytest.raises(InputError, match="did not write"):
        list(book.make_room(replace(task, outputs=[str(tmp_path / "in.ark")])))
    assert (tmp_path / "in.ark").read_text() == "one"


def test_a_link_that_is_made_again_stays(book, task, tmp_path):
    for _ in range(2):
        with book.recording(task):
            (tmp_path / "out1").unlink()
            (tmp_path / "out1").symlink_to("in.ark")
    assert (tmp_path / "out1").read_text() == "one"


def test_an_output_that_is_no_longer_made_goes(book, task, tmp_path):
    perform(book, task, tmp_path / "out2")
    assert [path.name for path in tmp_path.glob("out*")] == ["out2"]
