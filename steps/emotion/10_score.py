#!/usr/bin/env python3
"""Fusion and scoring."""

from dbnivec.emotion.results import fuse, score
from dbnivec.pipeline.step import run_step

run_step(__doc__, fuse, score, show="RESULTS.md")
