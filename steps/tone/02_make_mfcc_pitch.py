#!/usr/bin/env python3
"""MFCCs and pitch."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.features import compute_features, list_features, survey_audio

run_step(__doc__, compute_features, list_features, survey_audio)
