#!/usr/bin/env python3
"""Data dirs and speaker-independent folds."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.features import prepare_data

run_step(__doc__, prepare_data)
