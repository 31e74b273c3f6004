"""Whole emotion recipes, with their time, memory and disk: python -m benchmarks.recipe_runs."""

import argparse
import os
import resource
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.harness import Bench
from dbnivec.kaldi.datadir import read_data_dir, write_data_dir

RECIPES = Path(__file__).parents[1] / "egs"
MEMORY_CAP = 6 * 10**9


def run_recipe(work: Path, *options: object, **popen: Any) -> subprocess.Popen:
    """Starts EmoDB's, which takes any data dir too, in a new folder with a log beside it."""
    shutil.rmtree(work, ignore_errors=True)
    command = [str(word) for word in (RECIPES / "emodb/run.sh", "--work", work, *options)]
    with work.with_suffix(".log").open("w") as log:
        env = os.environ | {"DBNIVEC_VENV": sys.prefix}
        return subprocess.Popen(command, env=env, stdout=log, **popen)


def measure(title: str, work: Path, *options: object, cap: int = resource.RLIM_INFINITY) -> None:
    """Memory is the sum over the recipe's processes, read twice a second."""
    limit = partial(resource.setrlimit, resource.RLIMIT_AS, (cap, cap))
    process = run_recipe(work, *options, process_group=0, preexec_fn=limit)
    start, used, memory = time.perf_counter(), os.times(), 0
    while process.poll() is None:
        memory = max(memory, _resident_bytes(process.pid))
        time.sleep(0.5)
    if process.returncode:
        sys.exit(f"the recipe failed in {work}")
    wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - sum(used[2:4])
    disk = sum(path.stat().st_size for path in work.rglob("*"))
    print(
        f"| {title} | {wall:.0f} | {cpu:.0f} | {memory / 1e9:.1f} | {disk / 1e9:.1f} |", flush=True
    )


def _resident_bytes(group: int) -> int:
    rows = subprocess.check_output(["ps", "-A", "-o", "pgid=,rss="], text=True).splitlines()
    return 1024 * sum(int(rss) for pgid, rss in map(str.split, rows) if int(pgid) == group)


def table(bench: Bench) -> None:
    measure("IEMOCAP's size: 10 folds, 9 systems", bench.work / "table", "--corpus", bench.data())


def jobs(bench: Bench) -> None:
    for count in (1, 2, 8):
        options = "--corpus", bench.corpora / "emodb", "--nj", count
        measure(f"EmoDB: 10 folds, 9 systems, `--nj {count}`", bench.work / "emodb", *options)


def hours(bench: Bench) -> None:
    """The larger corpus lists each file ten times. Nothing in a run gains from that."""
    utterances = read_data_dir(bench.data())
    for copies in (1, 10):
        listed = [replace(each, id=f"{each.id}-{n}") for each in utterances for n in range(copies)]
        train, test = bench.work / "hours_train", bench.work / "hours_test"
        write_data_dir(train, [each for each in listed if each.speaker != listed[0].speaker])
        write_data_dir(test, [each for each in listed if each.speaker == listed[0].speaker])
        options = "--corpus", train, "--test-corpus", test, "--systems", "ivector,dbn", "--nj", 1
        title = f"{7 * copies * bench.scale:g} hours: one fold of `ivector` and `dbn`, one job"
        measure(title, bench.work / "hours", *options, cap=MEMORY_CAP)


def main() -> None:
    runs = {run.__name__: run for run in (table, jobs, hours)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", choices=runs)
    parser.add_argument("--corpora", type=Path, required=True, help="holds cremad/ and emodb/")
    parser.add_argument("--scale", type=float, default=1.0, help="for table and hours")
    parser.add_argument("--work", type=Path, default=Path("exp/benchmarks"))
    args = parser.parse_args()
    work = args.work.resolve() / f"scale{args.scale:g}"
    work.mkdir(parents=True, exist_ok=True)
    print("| run | wall (s) | CPU (s) | memory (GB) | disk (GB) |\n" + "|---" * 5 + "|")
    for name in args.runs:
        runs[name](Bench(args.corpora.resolve(), work, args.scale, "wall"))


if __name__ == "__main__":
    main()
