import shlex
import sys

import pytest

from tests.kaldi.tools import ROOT, shell


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
def test_cut_and_corrupted_files_end_in_a_right_answer_or_a_refusal():
    done = shell(f"PYTHONPATH={shlex.quote(str(ROOT))} python -m tests.kaldi.damage")
    read, refused = map(int, done.stdout.split())
    assert refused > 3000 and read > 500
    assert "Traceback" not in done.stderr
