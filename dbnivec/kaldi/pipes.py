"""Shell commands as streams. A command's failure is a refusal that quotes its stderr."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from dbnivec.errors import InputError

_SIGPIPE = 141  # no failure: it is how `copy-feats ... | head` ends
_QUOTED_LENGTH = 600


@contextmanager
def read_from(command: str, quiet: bool) -> Iterator[IO[bytes]]:
    with _running(command, stdout=subprocess.PIPE, bufsize=0) as (process, log):
        try:
            yield process.stdout
        except InputError:
            if not process.stdout.read(1):  # the output ended early, and the command knows why
                _check(command, process, log, quiet=True)
            raise
        while process.stdout.read(1 << 16):
            pass
        _check(command, process, log, quiet)


@contextmanager
def write_to(command: str) -> Iterator[IO[bytes]]:
    with _running(command, stdin=subprocess.PIPE) as (process, log):
        try:
            yield process.stdin
            process.stdin.close()
        except BrokenPipeError:
            with suppress(BrokenPipeError):
                process.stdin.close()
            _check(command, process, log, quiet=True)
            raise
        _check(command, process, log, quiet=False)


@contextmanager
def _running(command: str, **options: Any) -> Iterator[tuple[Any, IO[bytes]]]:
    # Without pipefail, `missing-tool x | sox ...` could pass for a success.
    shell = ["bash", "-o", "pipefail", "-c", command.replace("\0", "")]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(shell, stderr=log, **options)
        try:
            yield process, log
        finally:
            process.terminate()
            with suppress(BrokenPipeError), process:  # closes the pipe, and waits
                pass


def _check(command: str, process: subprocess.Popen, log: IO[bytes], quiet: bool) -> None:
    status = process.wait()
    log.seek(0)
    said = log.read().decode(errors="replace")
    if status not in (0, _SIGPIPE):
        last_words = " ".join(said[-_QUOTED_LENGTH:].split()) or "no message"
        raise InputError(f"`{command}` exited with status {status} ({last_words}); fix the command")
    if not quiet:
        sys.stderr.write(said)
