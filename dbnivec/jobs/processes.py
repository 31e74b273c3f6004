"""Making sure that no process outlives the one that started it."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

POLL_SECONDS = 0.1
RUN_MODULE = (sys.executable, "-P", "-m")  # -P: a user's own random.py must not be imported


def use_one_thread() -> None:
    """Sums come out in another order on more threads. Cores are used by running more jobs."""
    from threadpoolctl import threadpool_limits

    for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "RAYON"):
        os.environ[f"{library}_NUM_THREADS"] = "1"
    threadpool_limits(1)  # for those that are loaded already


def follow_parent(wanted: Callable[[], bool] = lambda: True) -> None:
    """Send this process SIGTERM once its parent has died or `wanted()` is false."""
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent and wanted():
            time.sleep(POLL_SECONDS)
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()


def unwind_on_signals() -> None:
    """Raise KeyboardInterrupt once, however we are told to stop, so that clean-up code runs."""
    stops = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        stops.append(signal.SIGHUP)

    def interrupt(*_: object) -> None:
        for stop in stops:
            signal.signal(stop, signal.SIG_IGN)
        raise KeyboardInterrupt

    for stop in stops:
        signal.signal(stop, interrupt)
    follow_parent()


@contextmanager
def child(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen]:
    """A running command that is stopped if the block ends before it does."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
