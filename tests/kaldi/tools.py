"""Running Kaldi's binaries and our commands from a test."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from dbnivec.cli import main
from dbnivec.errors import InputError
from dbnivec.kaldi.tables import TableWriter

ROOT = Path(__file__).resolve().parents[2]


def shell(script, check=True, cwd=None):
    """Run bash in strict mode, with this environment's `dbnivec` and utils/ on PATH."""
    path = os.pathsep.join([str(Path(sys.executable).parent), str(ROOT / "utils")])
    env = os.environ | {"PATH": path + os.pathsep + os.environ["PATH"], "OMP_NUM_THREADS": "1"}
    command = ["bash", "-euo", "pipefail", "-c", script]
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def dbnivec(line):
    """Our command, in this process, which saves its start-up time."""
    main(shlex.split(line))


def refusal(line):
    """What the command says when it fails."""
    with pytest.raises(SystemExit) as stop:
        dbnivec(line)
    assert isinstance(stop.value.code, str)
    return stop.value.code


def refused(table, pattern):
    with pytest.raises(InputError, match=pattern) as caught:
        list(table)
    assert "\n" not in str(caught.value)


def write(table, arrays, sparse=False):
    with TableWriter(table) as writer:
        for key, array in arrays.items():
            (writer.write_sparse if sparse else writer.write)(key, array)


def largest_difference(ours, theirs):
    ours, theirs = dict(ours), dict(theirs)
    assert list(ours) == list(theirs) and ours
    assert [a.shape for a in ours.values()] == [a.shape for a in theirs.values()]
    return max(float(np.abs(ours[key] - theirs[key]).max(initial=0)) for key in ours)


def chord(rate=16000, seconds=1.0):
    """Synthetic tones below 3.5 kHz that fade in and out: the same sound at every rate."""
    t = np.arange(round(rate * seconds)) / rate
    tones = sum(np.sin(2 * np.pi * hertz * t + hertz) for hertz in range(130, 3400, 170))
    return 0.04 * tones * np.sin(np.pi * t / seconds) ** 2


def save(path, samples=None, rate=16000, **options):
    soundfile.write(path, chord(rate) if samples is None else samples, rate, **options)
    return Path(path)
