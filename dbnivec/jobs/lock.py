"""Keeping a second run out of a work folder."""

import errno
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from dbnivec.errors import InputError

STATE = ".dbnivec"  # under the work folder
WAIT_SECONDS = 3.0  # time for a run that was just stopped to end
LEASE_SECONDS = 15.0  # a lease that is not renewed for this long has lost its holder
NO_FLOCK = {errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP, 524}  # 524: Linux's own ENOTSUPP


@contextmanager
def lock(folder: Path) -> Iterator[None]:
    """Hold `folder` until the block ends or this process dies. Its children do not hold it."""
    (folder / STATE).mkdir(parents=True, exist_ok=True)
    try:
        held = _acquire(folder / STATE)
    except TimeoutError:
        raise InputError(
            f"{folder}: another run is using this folder; wait, or choose another --work"
        ) from None
    with held:
        yield


def _acquire(state: Path) -> AbstractContextManager:
    """flock is the better lock: it outlasts a suspended run, and ends at once with a dead one."""
    from filelock import FileLock, SoftFileLease

    try:
        return FileLock(state / "lock", fallback_to_soft=False).acquire(WAIT_SECONDS)
    except OSError as error:
        if error.errno not in NO_FLOCK:
            raise
    # filelock's own fallback would never free the lock of a run that died on another machine.
    lease = SoftFileLease(state / "lease", lease_duration=LEASE_SECONDS)
    return lease.acquire(LEASE_SECONDS + WAIT_SECONDS)
