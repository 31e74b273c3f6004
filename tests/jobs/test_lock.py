"""The work folder's lock, with flock and on file systems that refuse it."""

import errno
import fcntl
import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest

from dbnivec.errors import InputError
from dbnivec.jobs import lock as locking
from dbnivec.jobs.lock import lock

LEASE = 0.6
HOLDER = f"""
import fcntl, os, socket, sys
from pathlib import Path

folder, number, host = sys.argv[1:]

def refuse(*_):
    raise OSError(int(number), "no flock here")

if int(number):
    fcntl.flock = refuse
socket.gethostname = lambda: host

from dbnivec.jobs import lock

lock.LEASE_SECONDS = {LEASE}
with lock.lock(Path(folder)):
    if not os.fork():
        sys.exit()  # a worker that leaves through the `with`
    os.wait()
    if not os.fork():
        sys.stdin.read()  # and one that outlives a killed run
        os._exit(0)
    print("held", flush=True)
    sys.stdin.read()
"""


@pytest.fixture(params=[0, errno.ENOSYS, errno.ENOLCK], ids=["flock", "ENOSYS", "ENOLCK"])
def flock_error(request, monkeypatch):
    def refuse(*_):
        raise OSError(request.param, "no flock here")

    if request.param:
        monkeypatch.setattr(fcntl, "flock", refuse)
    monkeypatch.setattr(locking, "WAIT_SECONDS", 0.4)
    monkeypatch.setattr(locking, "LEASE_SECONDS", LEASE)
    return request.param


@contextmanager
def other_run(folder, flock_error, host):
    command = [sys.executable, "-c", HOLDER, folder, str(flock_error), host]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        assert process.stdout.readline() == b"held\n"
        yield process


@pytest.mark.parametrize("host", [socket.gethostname(), "node2"], ids=["here", "elsewhere"])
def test_a_run_keeps_others_out_until_it_is_killed(tmp_path, flock_error, host):
    with other_run(tmp_path, flock_error, host) as process:
        with pytest.raises(InputError, match="another run is using this folder"), lock(tmp_path):
            pass
        os.kill(process.pid, signal.SIGKILL)
        process.wait()
        with lock(tmp_path):
            pass


def test_an_error_in_the_run_passes_through_and_frees_the_folder(tmp_path, flock_error):
    with pytest.raises(TimeoutError), lock(tmp_path / "new"):
        raise TimeoutError
    with lock(tmp_path / "new"):
        pass
