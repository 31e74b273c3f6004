#!/usr/bin/env python3
"""The total-variability matrix, then i-vectors."""

from dbnivec.emotion.ivectors import extract_ivectors, train_extractors
from dbnivec.pipeline.step import run_step

run_step(__doc__, train_extractors, extract_ivectors)
