#!/usr/bin/env python3
"""Run any shell command as a stage, such as one of Kaldi's programs.

In the command, "$1", "$2" and so on are the files that it reads, and then the one that it writes.
"""

import subprocess
from pathlib import Path

from dbnivec.errors import InputError
from dbnivec.pipeline.step import option, reads, step, writes


@step()
def main(
    command: str = option("", "for bash"),
    inputs: list[Path] = reads("what it reads"),
    output: Path = writes("what it writes"),
) -> None:
    words = ["bash", "-e", "-o", "pipefail", "-c", command, "run_command.py", *inputs, output]
    if code := subprocess.run(list(map(str, words)), check=False).returncode:
        raise InputError(f"`{command}` ended with status {code}; see exp/log/run_command.*.log")
