#!/usr/bin/env python3
"""The network of the system `best`."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.best.tasks import classify_best, train_best

run_step(__doc__, train_best, classify_best)
