"""The exceptions that users are meant to see, and how a program reports them."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A refusal. Each line of the message names a file, a key or line, the cause and the cure."""


class NoSpeech(Exception):
    """Sound audio with nothing in it to label. The message says why, in a few words."""


@contextmanager
def reported(program: str) -> Iterator[None]:
    """Turn refusals, system errors and Ctrl-C into a message and an exit status."""
    try:
        yield
    except BrokenPipeError:
        sys.stdout = sys.stderr  # or Python complains again when it flushes at exit
        sys.exit(141)
    except (InputError, OSError) as error:
        sys.exit(f"{program}: error: {error}")
    except KeyboardInterrupt:
        print(f"{program}: interrupted", file=sys.stderr)
        sys.exit(130)
