"""Kills the demo at seeded random moments, and compares where it ends with an undisturbed run.

For more kills than the tests make: python -m tests.recipes.killing 100
"""

import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.recipes.running import ENV, command, predictions

BLOWS = [
    (os.killpg, signal.SIGKILL),
    (os.killpg, signal.SIGINT),  # Ctrl-C
    (os.kill, signal.SIGKILL),  # run.sh alone, so that its children have to notice
    (os.kill, signal.SIGTERM),
]


def start(work, *options, recipe="demo"):
    """In a process group of its own, as a terminal would."""
    log = work.with_name(work.name + ".log").open("w")
    words = command(recipe, work, *options)
    return subprocess.Popen(words, env=ENV, stdout=log, stderr=log, start_new_session=True)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def alive(group):
    listing = subprocess.check_output(["ps", "-A", "-o", "pgid=,stat="], text=True)
    return any(
        pgid == str(group) and "Z" not in state
        for pgid, state in map(str.split, listing.splitlines())
    )


def run_with_kills(work, options, rng, kills):
    """Each kill comes shortly after a random number of new files. Returns how many struck."""
    for struck in range(kills + 1):
        process, written = start(work, *options), len(_records(work)) + rng.randint(0, 8)
        while process.poll() is None and (struck == kills or len(_records(work)) < written):
            time.sleep(0.05)
        time.sleep(rng.uniform(0, 0.3))
        if process.poll() is not None:
            break
        send, blow = rng.choice(BLOWS)
        send(process.pid, blow)
        process.wait()
        wait_until(lambda process=process: not alive(process.pid), seconds=30)
    assert process.returncode == 0, work.with_name(work.name + ".log").read_text()
    return struck


def _records(work):
    return [name for _, _, names in os.walk(work) for name in names if name.endswith(".json")]


def battered_runs(folder, options, seed, kills):
    """The work folders of as many finished runs as it takes for `kills` to strike."""
    rng = random.Random(seed)
    for number in range(3 * kills):
        kills -= run_with_kills(folder / str(number), options, rng, kills)
        yield folder / str(number)
        if not kills:
            return
    raise AssertionError("the runs end before they can be struck")


def main(kills):
    with tempfile.TemporaryDirectory() as scratch:
        run_with_kills(Path(scratch, "calm"), [], random.Random(0), 0)
        runs = list(battered_runs(Path(scratch), [], 0, kills))
        assert all(predictions(work) == predictions(Path(scratch, "calm")) for work in runs)
    print(f"{kills} kills in {len(runs)} runs; every run ended with the undisturbed predictions")


if __name__ == "__main__":
    main(int(sys.argv[1]))
