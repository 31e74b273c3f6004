#!/usr/bin/env python3
"""A linear SVM, and its scores for the test speakers."""

from dbnivec.emotion.classifier import classify, train_svms
from dbnivec.pipeline.step import run_step

run_step(__doc__, train_svms, classify)
