#!/usr/bin/env python3
"""39-dimensional MFCCs."""

from dbnivec.emotion.features import compute_features, list_features, list_skipped, survey_audio
from dbnivec.pipeline.step import run_step

run_step(__doc__, compute_features, list_features, survey_audio, list_skipped)
