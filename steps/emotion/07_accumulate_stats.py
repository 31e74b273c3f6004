#!/usr/bin/env python3
"""Posteriors, then Baum-Welch statistics."""

from dbnivec.emotion.statistics import accumulate_stats
from dbnivec.pipeline.step import run_step

run_step(__doc__, accumulate_stats)
