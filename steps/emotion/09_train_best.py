#!/usr/bin/env python3
"""For `best`: a network and two SVMs, and their fused scores for the test speakers."""

from dbnivec.emotion.best import score_best, train_best
from dbnivec.pipeline.step import run_step

run_step(__doc__, train_best, score_best)
