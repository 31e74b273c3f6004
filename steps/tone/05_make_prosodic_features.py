#!/usr/bin/env python3
"""42 prosodic features for each syllable."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.syllable_features import compute_prosody

run_step(__doc__, compute_prosody)
