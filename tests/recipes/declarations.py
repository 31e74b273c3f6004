"""Checks that the tasks of a finished run read only what they declare."""

import json
import os
from pathlib import Path

from dbnivec.pipeline.step import load_step


def assert_tasks_need_only_their_inputs(work, folder):
    """One task of each step is done again, while all else in `folder` is out of its reach."""
    records = [json.loads(p.read_text()) for p in sorted(work.glob(".dbnivec/records/*/**/*.json"))]
    by_step = {Path(record["command"][0]).name: record for record in records}
    hidden = folder.rename(folder.with_name(f"{folder.name}.hidden"))
    try:
        for number, (name, record) in enumerate(by_step.items()):
            if name.startswith("01_"):  # it lists a corpus, and records a digest of the listing
                continue
            for path in (work / key for key, found in record["inputs"].items() if found):
                if folder in path.parents:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    os.link(hidden / path.relative_to(folder), path)
            try:
                load_step(record["command"][0]).run(record["command"][1:])
                for path in (work / key for key in record["outputs"]):
                    before = (hidden / path.relative_to(folder)).read_bytes()
                    assert path.read_bytes() == before, f"{name}: {path}"
            finally:
                folder.rename(folder.with_name(f"{folder.name}.{number}"))
    finally:
        hidden.rename(folder)
    return set(by_step)
