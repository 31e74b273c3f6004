#!/usr/bin/env python3
"""Pre-training and fine-tuning the DBN."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.classifier import train_dbns

run_step(__doc__, train_dbns)
