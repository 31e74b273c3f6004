#!/usr/bin/env python3
"""Data dirs and speaker-independent folds."""

from dbnivec.emotion.data import prepare_data
from dbnivec.pipeline.step import run_step

run_step(__doc__, prepare_data)
