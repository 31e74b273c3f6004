"""Runs the code blocks of docs/kaldi.md on EmoDB."""

import re
from pathlib import Path

import numpy as np

from dbnivec.audio import find_audio
from dbnivec.kaldi.datadir import Utterance, wav_entry, write_data_dir
from dbnivec.kaldi.tables import read_matrices
from tests.kaldi.tools import ROOT, shell


def blocks(language):
    page = (ROOT / "docs" / "kaldi.md").read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def test_chains_that_alternate_with_kaldi_reach_our_accuracy(kaldi, corpora, capsys):
    paths = find_audio(corpora / "emodb")
    utterances = [Utterance(p.stem, p.stem[:2], wav_entry(p), label=p.stem[5]) for p in paths]
    speakers = sorted({each.speaker for each in utterances})
    train = [each for each in utterances if each.speaker in speakers[::2]]
    test = [each for each in utterances if each.speaker in speakers[1::2]]
    write_data_dir(Path("data/train"), train)
    write_data_dir(Path("data/test"), test)

    shell("".join(blocks("sh")))
    for block in blocks("python"):
        exec(block, {})

    printed = capsys.readouterr().out
    print(f"{len(train)} training and {len(test)} test utterances\n{printed}")
    ours, *alternating = (float(line.split()[1]) for line in printed.splitlines())
    standard_error = np.sqrt(ours * (100 - ours) / len(test))
    assert ours > 45  # always answering "angry" gives about 25
    assert (
        len(alternating) == 2 and np.abs(np.subtract(alternating, ours)).max() < 2 * standard_error
    )
    assert len(dict(read_matrices("scp:centred.scp"))) == len(test)
