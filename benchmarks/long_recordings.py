"""Time and peak memory of `predict`, `embed` and `evaluate` on one long recording, on one thread.

The recording is AISHELL-3's utterances, joined and repeated, with their text for tones.
"""

import argparse
import os
import subprocess
import sys
import time
from functools import cache
from itertools import cycle, product
from pathlib import Path
from tempfile import TemporaryDirectory

import soundfile

from benchmarks.tone_model import aishell3, load
from dbnivec.audio import SAMPLE_RATE
from dbnivec.files import write_text

COMMANDS = {
    "predict": "--format json long.csv",
    "embed": "long.csv ark:vectors.ark",
    "evaluate": "--out scores long.csv",
}


def write_recording(corpus: Path, seconds: float, folder: Path) -> None:
    """At most `seconds`, but one utterance at least."""
    words, read = [], cache(lambda number: load(prompts[number]))
    prompts = list(aishell3(corpus))
    with soundfile.SoundFile(folder / "long.wav", "w", SAMPLE_RATE, 1) as file:
        for number in cycle(range(len(prompts))):
            if words and file.frames + len(read(number)) > seconds * SAMPLE_RATE:
                break
            file.write(read(number))
            words += map(str, prompts[number].text)
    write_text(folder / "long.csv", f"path,label,pinyin\nlong.wav,neutral,{' '.join(words)}\n")


def measure(command: str, model: str, folder: Path) -> str:
    words = [command, "--model", model, "--num-threads", "1", *COMMANDS[command].split()]
    timed = ["time", "--format=%M", sys.executable, "-m", "dbnivec", *words]
    start = time.perf_counter()
    done = subprocess.run(timed, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    if done.returncode:
        sys.exit(os.fsdecode(done.stderr))
    kibibytes = int(done.stderr.split()[-1])
    return f"{time.perf_counter() - start:.1f} | {kibibytes * 1024 / 1e6:.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="It needs GNU time.")
    parser.add_argument("corpora", type=Path, help="holds aishell3/")
    parser.add_argument("--hours", type=float, nargs="+", default=[0, 1, 12])
    parser.add_argument("--models", nargs="+", default=["emotion", "emotion-large", "tone"])
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    args = parser.parse_args()
    print("| hours | model | command | seconds | memory (MB) |\n" + "|---" * 5 + "|")
    for hours in args.hours:
        with TemporaryDirectory() as name:
            write_recording(args.corpora / "aishell3", 3600 * hours, Path(name))
            for model, command in product(args.models, args.commands):
                figures = measure(command, model, Path(name))
                print(f"| {hours:g} | {model} | {command} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
