#!/usr/bin/env python3
"""Scoring."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.results import guess_from_text, score

run_step(__doc__, guess_from_text, score, show="RESULTS.md")
