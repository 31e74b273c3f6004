#!/usr/bin/env python3
"""An RBF SVM for each system."""

from dbnivec.pipeline.step import run_step
from dbnivec.tone.classifier import classify, train_svms

run_step(__doc__, train_svms, classify)
