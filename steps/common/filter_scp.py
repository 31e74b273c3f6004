#!/usr/bin/env python3
"""Keep the lines of an scp, or of any other list, that belong to a data dir."""

from pathlib import Path

from dbnivec.kaldi.lists import read_list, write_list
from dbnivec.pipeline.data import column
from dbnivec.pipeline.step import reads, step, writes


@step(light=True)
def main(
    data: Path = reads("a data dir", "utt2spk"),
    whole: Path = reads("a list with a line for each of its utterances"),
    part: Path = writes("those lines"),
) -> None:
    keys = list(read_list(data / "utt2spk"))
    write_list(part, dict(zip(keys, column(whole, keys), strict=True)))
